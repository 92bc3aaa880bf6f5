"""All that the page shows of the open thread besides its rows."""

from dataclasses import dataclass
from typing import Any

import reflex as rx

from chat_app.backends.errors import NotFound
from chat_app.fold.decisions import pause_id
from chat_app.render import units
from chat_app.render.transcript.approvals import awaited
from chat_app.services import get_services
from chat_app.views.transcript import TranscriptView

OUTCOMES = {
    "succeeded": "The answer is ready.",
    "cut_short": "The answer was cut short.",
    "waiting": "The agent is waiting for you.",
    "stopped": "The run was stopped.",
    "failed": "The run failed.",
}
NOT_LOGGED = "This chat goes on, but the run log cannot be written, so stopped answers will not be kept. Cause:"


@dataclass(frozen=True)
class TodoItem:
    text: str
    status: str


class Chat(rx.State):
    thread: rx.Field[str] = rx.field("")
    phase: rx.Field[str] = rx.field("")  # new, loading, ready or missing
    title: rx.Field[str] = rx.field("")
    status: rx.Field[str] = rx.field("")  # the last turn's
    awaited: rx.Field[str] = rx.field("")  # what a paused run asks for
    pause: rx.Field[str] = rx.field("")  # the id of its card
    has_older: rx.Field[bool] = rx.field(False)
    tokens: rx.Field[str] = rx.field("")
    tokens_in: rx.Field[str] = rx.field("")
    tokens_out: rx.Field[str] = rx.field("")
    context_percent: rx.Field[int] = rx.field(-1)
    todos: rx.Field[tuple[TodoItem, ...]] = rx.field(())
    todos_done: rx.Field[int] = rx.field(0)
    todo_now: rx.Field[str] = rx.field("")
    problem: rx.Field[str] = rx.field("")
    log_trouble: rx.Field[str] = rx.field("")
    outcome: rx.Field[str] = rx.field("")  # of a run that ended while this page watched; read out once
    run_hint: str = rx.SessionStorage("", name="threadfold:run")


def describe(transcript: TranscriptView) -> dict[str, Any]:
    thread_model = transcript.thread_model
    last, values = thread_model.turns[-1] if thread_model.turns else None, thread_model.values
    missing, asked = isinstance(thread_model.problem, NotFound), awaited(last) if last else ""
    todos = tuple(TodoItem(todo.text, todo.status) for todo in values.todos or ())
    usage, percent = thread_model.usage.usage, thread_model.usage.context_percent
    return {
        "thread": thread_model.thread_id,
        "phase": "new"
        if not thread_model.thread_id
        else "missing"
        if missing
        else "ready"
        if thread_model.loaded
        else "loading",
        "title": values.title or "",
        "status": last.status if last else "",
        "awaited": asked,
        "pause": pause_id(last) if last and asked else "",
        "has_older": transcript.has_older,
        "tokens": units.count(usage.total) if usage.total else "",
        "tokens_in": units.count(usage.input),
        "tokens_out": units.count(usage.output),
        "context_percent": -1 if percent is None else round(percent),
        "todos": todos,
        "todos_done": sum(todo.status == "completed" for todo in todos),
        "todo_now": next((todo.text for todo in todos if todo.status == "in_progress"), ""),
        "problem": str(thread_model.problem) if thread_model.problem and not missing else "",
        "log_trouble": get_services().hub.log.trouble,
        "run_hint": f"{thread_model.thread_id}/{last.run_id}" if last and last.active else "",
    }
