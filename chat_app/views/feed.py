"""Keeps patches from piling up for a slow tab."""

import asyncio

CONFIRM_EVERY = 32  # as components/js/list.jsx does
# A tab that has fallen this far behind gets one merged patch when it catches up.
MAX_UNCONFIRMED = 3 * CONFIRM_EVERY


class Backpressure:
    def __init__(self) -> None:
        self.seq = 0  # of the last patch sent
        self._confirmed = 0
        self._caught_up = asyncio.Event()

    async def wait(self) -> None:
        while self.seq - self._confirmed >= MAX_UNCONFIRMED:
            self._caught_up.clear()
            await self._caught_up.wait()

    def confirm(self, seq: int) -> None:
        self._confirmed = max(self._confirmed, min(seq, self.seq))
        self._caught_up.set()
