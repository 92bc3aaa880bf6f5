"""The beginnings and ends of a watched thread's runs, without the chunks between them."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from chat_app.fold.turn import Turn
from chat_app.threads.model import Watch

PACE_SECONDS = 0.1


async def last_turns(watch: Watch) -> AsyncGenerator[Turn | None]:
    """Once the thread has loaded, and whenever a run begins or ends."""
    seen = None
    async with aclosing(watch.changes()) as changes:
        async for _ in changes:
            turn = watch.turns[-1] if watch.loaded and watch.turns else None
            stage = (turn.run_id, turn.status) if turn else watch.loaded or None
            if stage != seen:
                seen = stage
                yield turn
            elif turn and turn.active:
                await asyncio.sleep(PACE_SECONDS)
