"""A thread from its first turn to its last, for whatever reads all of it at once."""

import asyncio
from dataclasses import dataclass

from chat_app.backends.base import Backend
from chat_app.fold.thread import Thread, with_logged, with_run
from chat_app.fold.transcript import turns_of, values_of
from chat_app.fold.turn import Turn
from chat_app.runs.hub import Hub
from chat_app.runs.stored import load_stored


@dataclass(frozen=True)
class WholeThread:
    id: str
    title: str
    turns: list[Turn]


async def load_whole(hub: Hub, backend: Backend, thread_id: str) -> WholeThread:
    """The turns that the page shows once scrolled to its top. Raises NotFound unless the user may read them."""
    stored, summary = await asyncio.gather(
        load_stored(backend, thread_id, far_enough=lambda _: False), backend.threads.summary(thread_id)
    )
    logged = await hub.log.turns(backend.user.id, thread_id, anchors=None, known=())
    live = [run.follower.turn for run in hub.runs_of(thread_id) if run.follower.turn.seq]

    def folded() -> WholeThread:
        thread = with_logged(Thread(), logged)
        for run in live:
            thread = with_run(thread, run)
        thread = stored.joined_to(thread)
        turns = turns_of(thread)
        return WholeThread(thread_id, summary.title or values_of(thread, turns).title or "", turns)

    return await asyncio.to_thread(folded)
