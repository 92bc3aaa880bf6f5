"""One run's stream frames turned into changes."""

import logging
from typing import Any, NamedTuple

import msgspec

from chat_app.bridge.arguments import ArgumentStream
from chat_app.bridge.content import text_and_reasoning
from chat_app.bridge.subagents import SubagentFrames, speaks_for_parent, task_event
from chat_app.bridge.wire import MALFORMED, Json, Reader, identity, is_hidden
from chat_app.fold import events as ev
from chat_app.fold.copies import paired
from chat_app.fold.messages import Failure, Reply, Stored, ThreadValues
from chat_app.fold.snapshots import from_snapshot, from_update
from chat_app.fold.turn import Turn

logger = logging.getLogger(__name__)


class Frame(NamedTuple):
    event: str
    data: str
    id: str = ""


class Translator:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._subagents = SubagentFrames(reader)
        self._arguments: dict[tuple[str, Any], tuple[str, ArgumentStream]] = {}
        self._last_read: dict[str, tuple[Json, Stored | None]] = {}
        self._hidden: set[str] = set()
        self._callers: dict[str, str] = {}  # call id -> the reply that last used it in the stream

    def changes(self, frame: Frame, turn: Turn) -> list[ev.Change]:
        """Nothing for a frame that is unknown or malformed: the stored messages make up for it when the run ends."""
        event, _, namespace = frame.event.partition("|")
        try:
            data = msgspec.json.decode(frame.data)
            if namespace and not speaks_for_parent(event, namespace, data):
                return self._subagents.changes(event, namespace, data, turn)
            return [change for change in self._translate(event, data, turn) if self._is_news(change, turn)]
        except MALFORMED as error:
            logger.warning("Skipped a malformed %r frame (%s)", event[:40], type(error).__name__)
            return []

    def forget_fragments(self) -> None:
        """After a gap, further fragments would be joined to the wrong place."""
        self._arguments.clear()
        self._callers.clear()

    def _is_news(self, change: ev.Change, turn: Turn) -> bool:
        """The stream may lag behind loaded state, and an old result must not finish a newer call of the same id."""
        match change:
            case ev.MessageStored(Reply() as reply):
                self._callers |= {call.id: reply.id for call in reply.calls}
            case ev.CallStarted(message_id, call_id):
                self._callers[call_id] = message_id
            case ev.CallFinished(call_id) if isinstance(
                caller := turn.messages.get(self._callers.get(call_id, "")), Reply
            ):
                return not any(call.id == call_id and call.result for call in caller.calls)
        return True

    def _translate(self, event: str, data: Any, turn: Turn) -> list[ev.Change]:
        match event, data:
            case "messages", [{"type": "AIMessageChunk"} as chunk, meta]:
                return self._chunk(chunk) if _is_own_voice(meta) else []
            case "messages", [message, meta]:
                # A side call's model can emit a whole message too; a real one follows in `updates`.
                own = message["type"] != "ai" or _is_own_voice(meta)
                return from_update(turn, self._read([message], turn)) if own else []
            case "updates", dict():
                return [change for node, update in data.items() for change in self._update(node, update, turn)]
            case "values", dict():
                messages, _ = paired(self._read(data.get("messages") or [], turn))
                return [*from_snapshot(turn, list(messages.values())), *self._values(data)]
            case "custom", {"type": "llm_retry"}:
                return [ev.ModelRetried(self._reader.redactor.text(str(data.get("message") or "")))]
            case "custom", {"type": str(), "task_id": str()}:
                return task_event(self._reader, data)
            case "error", dict():
                kind = str(data.get("name") or data.get("error") or "error")
                return [ev.ErrorReported(Failure(kind, self._reader.redactor.text(str(data.get("message") or kind))))]
        return []

    def _chunk(self, chunk: Json) -> list[ev.Change]:
        key = identity(chunk)
        if is_hidden(chunk):  # only a message's first chunk may say so
            self._hidden.add(key)
        if key in self._hidden:
            return []
        text, reasoning = text_and_reasoning(chunk.get("content"), chunk.get("additional_kwargs"))
        changes: list[ev.Change] = [ev.MessageDelta(key, text, reasoning)] if text or reasoning else []
        for piece in chunk.get("tool_call_chunks") or ():
            slot = (key, piece.get("index"))
            call_id, stream = self._arguments.get(slot, ("", None))
            if piece.get("id") and piece.get("name") and piece["id"] != call_id:
                call_id, stream = self._arguments[slot] = (str(piece["id"]), ArgumentStream(self._reader.redactor))
                changes.append(ev.CallStarted(key, call_id, str(piece["name"])))
            if stream and piece.get("args"):
                changes += [ev.ArgumentDelta(key, call_id, name, more) for name, more in stream.feed(piece["args"])]
        return changes

    def _update(self, node: str, update: Any, turn: Turn) -> list[ev.Change]:
        if node == "__interrupt__":
            return [ev.InputRequested(self._reader.interrupts(update))]
        changes: list[ev.Change] = []
        for part in update if isinstance(update, list) else [update]:
            if isinstance(part, dict):
                raws = part.get("messages") or []
                changes += from_update(turn, self._read(raws if isinstance(raws, list) else [raws], turn))
                changes += self._values(part)
        return changes

    def _values(self, raw: Json) -> list[ev.Change]:
        values = self._reader.values(raw)
        return [ev.ValuesChanged(values)] if values != ThreadValues() else []

    def _read(self, raws: list[Json], turn: Turn) -> list[Stored]:
        """Whole lists come again and again, so the past is skipped and an unchanged message is not read twice."""
        raws = [raw for raw in raws if isinstance(raw, dict)]
        start = next((index for index in reversed(range(len(raws))) if raws[index].get("id") in turn.baseline), 0)
        messages = []
        for raw in raws[start:]:
            key = str(raw.get("id"))
            known, message = self._last_read.get(key, (None, None))
            if known != raw:
                self._last_read[key] = (raw, message := self._reader.message(raw))
            if message:
                messages.append(message)
        return messages


def _is_own_voice(meta: Json) -> bool:
    """Middleware (titles, summaries) and tools call models too. Their nodes are `Name.hook` and `tools`.

    Middleware that wraps the model's own node marks its calls instead.
    """
    node = meta.get("langgraph_node") or ""
    marked = meta.get("lc_source") or meta.get("lc_internal_call") or meta.get("lc_tool_call_id")
    return "." not in node and node != "tools" and not marked
