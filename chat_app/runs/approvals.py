"""Answering what a paused run asks for, once."""

from collections.abc import Sequence

from chat_app.bridge.backend import Backend, Choices, RunRequest
from chat_app.bridge.errors import Conflict
from chat_app.bridge.resume import ANSWERED, resume_request
from chat_app.fold.decisions import Decision, pause_id
from chat_app.fold.turn import Turn
from chat_app.runs.dispatch import Dispatcher


async def answer(
    dispatcher: Dispatcher, backend: Backend, thread_id: str, turn: Turn, pause: str, decisions: Sequence[Decision]
) -> None:
    """`pause` names what the user saw, and is the answer's message id, so two tabs cannot both start a run."""
    if turn.active or pause_id(turn) != pause:
        raise Conflict(ANSWERED, 409)
    is_ours = False

    async def prepare() -> RunRequest:
        nonlocal is_ours
        if any(record.prompt and record.prompt.id == pause for record in await backend.runs(thread_id)):
            raise Conflict(ANSWERED, 409)
        is_ours = True
        return await resume_request(backend, thread_id, turn, decisions, Choices())

    await dispatcher.send(backend, thread_id, pause, prepare)
    if not is_ours:  # it joined a send that was under way, whose decisions may differ
        raise Conflict(ANSWERED, 409)
