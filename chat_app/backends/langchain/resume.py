"""The request that answers a turn's interrupts."""

import time
from collections.abc import Sequence
from typing import Any

import msgspec

from chat_app.backends.base import RunRequest
from chat_app.backends.errors import TOO_LATE, BackendError, Conflict
from chat_app.backends.langchain.api import ANSWERS_KEY
from chat_app.backends.langchain.graph_state import breakpoint_in, pending_interrupts
from chat_app.backends.langchain.interrupts import Request, requests_in, resume_value
from chat_app.backends.langchain.reader import Json
from chat_app.backends.langchain.threads import ServerThreads
from chat_app.fold.decisions import CONTINUE, REPLY, REPLY_AS_JSON, Decision, written
from chat_app.fold.messages import Prompt
from chat_app.fold.text import pretty
from chat_app.fold.turn import Turn
from chat_app.redaction import MAX_DEPTH, Redactor
from chat_app.redaction.unmasking import AmbiguousMask, unmasked

INCOMPLETE = "Choose what to do with each request."
NO_REPLY = "Write a reply first."
NOT_JSON = "This is not valid JSON. Check its quotes, commas and brackets."
TOO_DEEP = "This JSON is nested too deeply."
NOT_AN_OBJECT = "The arguments must be a JSON object, in curly brackets."


async def resume_request(
    threads: ServerThreads, thread_id: str, turn: Turn, message_id: str, decisions: Sequence[Decision]
) -> RunRequest:
    """We keep only masked arguments, so the real ones are read from the backend's state now."""
    if turn.interrupts[0].before:
        return await _past_breakpoint(threads, thread_id, turn, message_id, decisions)
    redactor = threads.api.reader.redactor
    pending = await threads.state(thread_id, lambda raw: {each["id"]: each for each in pending_interrupts(raw)})
    raws = [pending[each.id] for each in turn.interrupts if each.id in pending]
    if not raws or threads.api.reader.interrupts(raws) != turn.interrupts:
        raise Conflict(TOO_LATE, 409)
    if len(decisions) != sum(len(each.actions) or 1 for each in turn.interrupts):
        raise BackendError(INCOMPLETE)
    values, kept, due = {}, [], iter(decisions)
    for raw in raws:
        if requests := requests_in(raw):
            sent = [_decision(request, next(due), redactor) for request in requests]
            values[raw["id"]] = resume_value(raw, sent)
            kept += [_masked(each, redactor) for each in sent]
        else:
            reply = next(due)
            values[raw["id"]] = _reply(reply)
            kept.append(Decision(REPLY, reply.text))
    return _request(turn, message_id, kept, {"command": {"resume": values}})


async def _past_breakpoint(
    threads: ServerThreads, thread_id: str, turn: Turn, message_id: str, decisions: Sequence[Decision]
) -> RunRequest:
    if await threads.state(thread_id, breakpoint_in) != turn.interrupts:
        raise Conflict(TOO_LATE, 409)
    if list(decisions) != [Decision(CONTINUE)]:
        raise BackendError(INCOMPLETE)
    return _request(turn, message_id, decisions, {})


def _request(turn: Turn, message_id: str, decisions: Sequence[Decision], body: Json) -> RunRequest:
    prompt = Prompt(message_id, written(decisions), answers=turn.interrupts[0].id, at=time.time())
    return RunRequest(prompt, body={"input": None, "metadata": {ANSWERS_KEY: prompt.answers}, **body})


def _decision(request: Request, decision: Decision, redactor: Redactor) -> Json:
    if decision.kind not in request.decisions:
        raise BackendError(INCOMPLETE)
    if decision.kind == "edit":
        if not isinstance(edited := _decoded(decision.text), dict):
            raise BackendError(NOT_AN_OBJECT)
        try:
            action = {"name": request.tool, "args": unmasked(edited, request.args, redactor)}
        except AmbiguousMask as error:
            raise BackendError(str(error)) from None
        return {"type": "edit", "edited_action": action}
    message = "" if decision.kind == "approve" else decision.text.strip()
    if decision.kind == "respond" and not message:
        raise BackendError(NO_REPLY)
    return {"type": decision.kind, **({"message": message} if message else {})}


def _masked(sent: Json, redactor: Redactor) -> Decision:
    if sent["type"] == "edit":
        return Decision("edit", pretty(redactor.value(sent["edited_action"]["args"])))
    return Decision(sent["type"], sent.get("message", ""))


def _reply(decision: Decision) -> Any:
    if decision.kind not in (REPLY, REPLY_AS_JSON) or not decision.text.strip():
        raise BackendError(NO_REPLY)
    return _decoded(decision.text) if decision.kind == REPLY_AS_JSON else decision.text.strip()


def _decoded(text: str) -> Any:
    try:
        value = msgspec.json.decode(text)
    except RecursionError:
        raise BackendError(TOO_DEEP) from None
    except msgspec.DecodeError:
        raise BackendError(NOT_JSON) from None
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nests = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [inner for nest in nests for inner in nest]
    if level:
        raise BackendError(TOO_DEEP)
    return value
