"""Running a thread's last turn again: Retry, Regenerate and Edit."""

import dataclasses

from msgspec.structs import replace

from chat_app.backends.base import Backend, Choices, Rerun, RunRequest
from chat_app.backends.errors import Conflict
from chat_app.threads.dispatch import BUSY, Dispatcher
from chat_app.threads.model import ThreadModel


async def rerun(
    dispatcher: Dispatcher, backend: Backend, thread_model: ThreadModel, choices: Choices, text: str | None = None
) -> None:
    turn = thread_model.turns[-1] if thread_model.turns else None
    if not turn or not turn.prompt:
        raise Conflict("There is no message here to send again.", 409)
    if turn.active:
        raise Conflict(BUSY, 409)
    prompt = turn.prompt if text is None else replace(turn.prompt, text=text)
    answer = turn.final_answer() if turn.status in ("succeeded", "cut_short") else None

    async def prepare() -> RunRequest:
        request = await backend.runner.prepare(thread_model.thread_id, Rerun(turn, prompt, choices))
        return dataclasses.replace(request, earlier_answer=answer.text if answer else turn.earlier_answer)

    await dispatcher.send(backend, thread_model.thread_id, prompt.id, prepare)
