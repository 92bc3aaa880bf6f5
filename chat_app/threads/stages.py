"""The beginnings and ends of a watched thread's runs, without the chunks between them."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from chat_app.fold.turn import Turn
from chat_app.threads.model import ThreadModel

PACE_SECONDS = 0.1


async def last_turns(thread_model: ThreadModel) -> AsyncGenerator[Turn | None]:
    """Once the thread has loaded, and whenever a run begins or ends."""
    seen = None
    async with aclosing(thread_model.changes()) as changes:
        async for _ in changes:
            turn = thread_model.turns[-1] if thread_model.loaded and thread_model.turns else None
            stage = (turn.run_id, turn.status) if turn else thread_model.loaded or None
            if stage != seen:
                seen = stage
                yield turn
            elif turn and turn.active:
                await asyncio.sleep(PACE_SECONDS)
