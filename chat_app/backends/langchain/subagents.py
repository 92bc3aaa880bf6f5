"""Subagent progress, from the gateway's task events or from a subgraph's own frames."""

from typing import Any

from chat_app.backends.langchain.graph_state import speaks_to_user
from chat_app.backends.langchain.reader import Json, Reader, as_list, read_usage, subtask_status
from chat_app.fold import events as ev
from chat_app.fold.messages import Subtask, Usage
from chat_app.fold.subtasks import identity_of, updated
from chat_app.fold.turn import Turn

_CLOSING_EVENTS = ("task_completed", "task_failed", "task_cancelled", "task_timed_out")


def task_event(reader: Reader, data: Json) -> list[ev.Change]:
    kind = data["type"]
    if kind not in ("task_started", "task_running", *_CLOSING_EVENTS):
        return []
    match data.get("message"):
        case {"additional_kwargs": {"deerflow_error_fallback": True}, "content": str(reason)}:
            # DeerFlow 2.0 goes on to report this as the task's result.
            kind, data = "task_failed", data | {"error": reason}
    update = Subtask(
        status=subtask_status(kind.removeprefix("task_")) if kind in _CLOSING_EVENTS else "running",
        model=str(data.get("model_name") or ""),
        usage=read_usage(data.get("usage")),
        outcome=reader.redactor.text(str(data.get("result") or data.get("error") or "")),
        steps=(reader.subtask_step(int(data["message_index"]), data["message"]),) if data.get("message") else (),
    )
    return [ev.SubtaskUpdated(data["task_id"], update)]


class SubagentFrames:
    """Frames of a subgraph that a tool call runs feed that call's card."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._calls: dict[str, str] = {}  # namespace -> the id of the call that started it

    def owns(self, event: str, namespace: str, data: Any) -> bool:
        """Any other subgraph is a node of the graph, and writes the conversation itself."""
        match event, data:
            case "messages", [_, {"lc_tool_call_id": str()}]:
                return True
        nodes = (part.partition(":")[0] for part in namespace.split("|"))
        return namespace in self._calls or not all(map(speaks_to_user, nodes))

    def changes(self, event: str, namespace: str, data: Any, turn: Turn) -> list[ev.Change]:
        match event, data:
            case "messages", [_, {"lc_tool_call_id": str(call_id)} as meta] if namespace not in self._calls:
                self._calls[namespace] = call_id
                return [ev.SubtaskUpdated(call_id, Subtask("running", str(meta.get("ls_model_name") or "")))]
            case "updates", dict() if call_id := self._calls.get(namespace):
                return self._steps(call_id, turn.subtasks.get(call_id, Subtask()), _written(data))
        return []

    def _steps(self, call_id: str, card: Subtask, raws: list[Json]) -> list[ev.Change]:
        """Numbers and usage go on from the card, so a process that takes over a run counts as the last one did."""
        changes: list[ev.Change] = []
        known = set(map(identity_of, card.steps))
        for raw in raws:
            step = self._reader.subtask_step(len(card.steps) + 1, raw)
            if identity_of(step) not in known:
                known.add(identity_of(step))
                used = read_usage(raw.get("usage_metadata"))
                usage = Usage(card.usage.input + used.input, card.usage.output + used.output)
                update = Subtask("running", usage=usage, steps=(step,))
                card = updated(card, update)
                changes.append(ev.SubtaskUpdated(call_id, update))
        return changes


def _written(updates: Json) -> list[Json]:
    parts = (part for update in updates.values() for part in as_list(update) if isinstance(part, dict))
    raws = (raw for part in parts for raw in as_list(part.get("messages")))
    return [raw for raw in raws if isinstance(raw, dict) and raw.get("type") in ("ai", "tool")]
