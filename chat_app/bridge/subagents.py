"""Subagent progress, from the gateway's task events or from a subgraph's own frames."""

from typing import Any

from chat_app.bridge.wire import Json, Reader, read_usage, subtask_status
from chat_app.fold import events as ev
from chat_app.fold.messages import Subtask, Usage

_CLOSING_EVENTS = ("task_completed", "task_failed", "task_cancelled", "task_timed_out")


def task_event(reader: Reader, data: Json) -> list[ev.Change]:
    kind = data["type"]
    if kind not in ("task_started", "task_running", *_CLOSING_EVENTS):
        return []
    update = Subtask(
        status=subtask_status(kind.removeprefix("task_")) if kind in _CLOSING_EVENTS else "running",
        model=str(data.get("model_name") or ""),
        usage=read_usage(data.get("usage")),
        outcome=reader.redactor.text(str(data.get("result") or data.get("error") or "")),
        steps=(reader.subtask_step(int(data["message_index"]), data["message"]),) if data.get("message") else (),
    )
    return [ev.SubtaskUpdated(data["task_id"], update)]


class SubagentFrames:
    """Frames of a subgraph never touch the main transcript. Those that name a tool call feed its card."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._calls: dict[str, str] = {}  # namespace -> the id of the call that started it
        self._seen: dict[str, dict[str, Usage]] = {}  # call id -> its messages, in order

    def changes(self, event: str, namespace: str, data: Any) -> list[ev.Change]:
        match event, data:
            case "messages", [_, {"lc_tool_call_id": str(call_id)} as meta] if namespace not in self._calls:
                self._calls[namespace] = call_id
                return [ev.SubtaskUpdated(call_id, Subtask("running", str(meta.get("ls_model_name") or "")))]
            case "updates", dict() if namespace in self._calls:
                updates = (update for update in data.values() if isinstance(update, dict))
                raws = [raw for update in updates for raw in update.get("messages") or ()]
                return [self._step(self._calls[namespace], raw) for raw in raws if raw["type"] in ("ai", "tool")]
        return []

    def _step(self, call_id: str, raw: Json) -> ev.Change:
        seen, key = self._seen.setdefault(call_id, {}), raw.get("tool_call_id") or raw["id"]
        seen[key] = read_usage(raw.get("usage_metadata"))
        usage = Usage(sum(each.input for each in seen.values()), sum(each.output for each in seen.values()))
        step = self._reader.subtask_step(list(seen).index(key) + 1, raw)
        return ev.SubtaskUpdated(call_id, Subtask("running", usage=usage, steps=(step,)))
