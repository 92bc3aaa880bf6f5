"""The numbered patches of one list in the browser. They do not pile up for a slow tab."""

import asyncio
import time
from collections.abc import Sequence

from chat_app.render.patches import Keyed, Op, reset

CONFIRM_EVERY = 32  # as components/js/list.jsx does
# A tab that has fallen this far behind gets one merged patch when it catches up.
MAX_UNCONFIRMED = 3 * CONFIRM_EVERY

Patch = tuple[int | Op, ...]  # `(seq, *ops)`, or empty if no row changed


class PatchFeed:
    def __init__(self) -> None:
        self.needs_reset = True
        self._seq = 0  # of the last patch sent
        self._confirmed = 0
        self._caught_up = asyncio.Event()

    async def ready(self) -> None:
        while self._seq - self._confirmed >= MAX_UNCONFIRMED:
            self._caught_up.clear()
            await self._caught_up.wait()

    def patch(self, scope: str, rows: Sequence[Keyed], ops: Sequence[Op]) -> Patch:
        """`ops` lead from the last patch's rows to these. `scope` says what the list shows."""
        if self.needs_reset:
            self.needs_reset = False
            # The time keeps a reset from equalling the last one, which the browser would not be told of.
            ops = [(*reset(scope, rows), time.time())]
        self._seq += bool(ops)
        return (self._seq, *ops) if ops else ()

    def confirm(self, seq: int) -> None:
        self._confirmed = max(self._confirmed, min(seq, self._seq))
        self._caught_up.set()

    def resend(self) -> None:
        """The browser has missed a patch."""
        self.needs_reset = True
        self.confirm(self._seq)
