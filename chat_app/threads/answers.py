"""Answering what the agent asks: a question, or the interrupts of a paused run. The first answer counts, once."""

import hashlib
import uuid
from contextlib import suppress
from itertools import count, takewhile

import msgspec

from chat_app.backends.base import Answer, Backend, Choices, Decisions, Entries, RunRequest
from chat_app.backends.errors import TOO_LATE, BackendError, Conflict
from chat_app.fold.decisions import REPLY, REPLY_AS_JSON, Decision, pause_id
from chat_app.fold.messages import Question
from chat_app.fold.turn import Turn
from chat_app.render.transcript.approvals import HIDDEN
from chat_app.settings import get_settings
from chat_app.threads.dispatch import Dispatcher


async def answer(
    dispatcher: Dispatcher,
    backend: Backend,
    thread_id: str,
    turn: Turn,
    question_id: str,
    entries: Entries,
    choices: Choices,
) -> None:
    """`turn` is the thread's last. Raises Conflict if a different answer, or a message, came first.

    The answer's message id names what was asked and then what was answered. So the backend's list of runs tells a
    repeat from a rival, on any replica and after a restart.
    """
    asked, question = _open_question(turn, question_id)
    answered = hashlib.sha256(msgspec.json.encode((question_id, entries), order="sorted")).hexdigest()[:16]
    message_id = f"{asked}-{answered}"

    async def earlier_answers() -> list[str]:
        records = await backend.threads.runs(thread_id)
        return [each.prompt.id for each in records if each.prompt and each.prompt.id.startswith(asked)]

    async def prepare() -> RunRequest:
        if await earlier_answers():
            raise Conflict(TOO_LATE, 409)
        if question:
            return await backend.runner.prepare(thread_id, Answer(message_id, turn, entries, choices))
        return await backend.runner.prepare(thread_id, Decisions(message_id, turn, decisions_in(entries)))

    if asked:
        with suppress(Conflict):
            await dispatcher.send(backend, thread_id, message_id, prepare)
            return
    if not any(each.endswith(answered) for each in await earlier_answers()):
        raise Conflict(TOO_LATE, 409)


def decisions_in(entries: Entries) -> list[Decision]:
    """The composer's `text` is a reply, which no tool call takes as its decision."""
    if "text" in entries:
        return [Decision(REPLY, "".join(entries["text"]))]
    decisions = []
    for number in takewhile(lambda number: f"decision-{number}" in entries, count()):
        kind = "".join(entries[f"decision-{number}"])
        if kind == "edit" and not get_settings().tool_details:
            raise BackendError(HIDDEN)
        text = "".join(entries.get(f"{kind}-{number}", ()))
        decisions.append(Decision(REPLY_AS_JSON if kind == REPLY and f"json-{number}" in entries else kind, text))
    return decisions


def _open_question(turn: Turn, question_id: str) -> tuple[str, Question | None]:
    """A unique name for what is asked, empty if it is not open, and the question unless it is a pause."""
    if turn.active:
        return "", None
    if turn.interrupts and pause_id(turn) == question_id:
        return question_id, None
    reply, question = turn.last_substantial(), turn.question()
    if reply and question and question.id == question_id:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{reply.id}/{question.id}")), question
    return "", None
