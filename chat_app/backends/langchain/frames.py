"""One run's stream frames turned into changes."""

import logging
from typing import Any

from msgspec.structs import replace

from chat_app.backends.http.client import Frame
from chat_app.backends.http.decoding import MALFORMED, decode
from chat_app.backends.langchain.arguments import ArgumentStream
from chat_app.backends.langchain.content import text_and_reasoning
from chat_app.backends.langchain.graph_state import speaks_to_user
from chat_app.backends.langchain.reader import Json, Reader, as_list, identity, injected
from chat_app.backends.langchain.removals import Removals
from chat_app.backends.langchain.short_forms import MADE_UP_ID
from chat_app.backends.langchain.subagents import SubagentFrames, task_event
from chat_app.fold import events as ev
from chat_app.fold.copies import paired
from chat_app.fold.drafts import gist
from chat_app.fold.messages import Failure, Prompt, Reply, Stored, ThreadValues
from chat_app.fold.snapshots import from_snapshot, from_update
from chat_app.fold.turn import Turn

logger = logging.getLogger(__name__)


class Translator:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._subagents = SubagentFrames(reader)
        self._removals = Removals()
        self._arguments: dict[tuple[str, Any], tuple[str, ArgumentStream]] = {}
        self._last_read: dict[str, tuple[Json, Stored | None]] = {}
        self._hidden: set[str] = set()
        self._callers: dict[str, str] = {}  # call id -> the reply that last used it in the stream

    def changes(self, frame: Frame, turn: Turn) -> list[ev.Change]:
        """Nothing for a frame that is unknown or malformed: the stored messages make up for it when the run ends."""
        if turn.after_gap:
            # A further fragment of a call's arguments would be joined to the wrong place.
            self._arguments.clear()
            self._callers.clear()
        event, _, namespace = frame.event.partition("|")
        try:
            data = decode(frame.data)
            if namespace and self._subagents.owns(event, namespace, data):
                return self._subagents.changes(event, namespace, data, turn)
            changes = self._in_subgraph(event, data, turn) if namespace else self._translate(event, data, turn)
            return [change for change in changes if self._is_news(change, turn)]
        except MALFORMED as error:
            logger.warning("Skipped a malformed %r frame (%s)", event[:40], type(error).__name__)
            return []

    def _is_news(self, change: ev.Change, turn: Turn) -> bool:
        """The stream may lag behind loaded state, and an old result must not finish a newer call of the same id."""
        match change:
            case ev.MessageStored(Reply() as reply):
                self._callers |= {call.id: reply.id for call in reply.calls}
            case ev.Snapshot(messages=messages):
                self._callers |= {
                    call.id: each.id for each in messages if isinstance(each, Reply) for call in each.calls
                }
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
                return self._whole(message, turn) if message["type"] != "ai" or _is_own_voice(meta) else []
            case "updates", {"__metadata__": {"cached": True}} if turn.prompt and turn.prompt.answers:
                return []  # what a node wrote before the pause, told again
            case "updates", dict():
                return [change for node, update in data.items() for change in self._update(node, update, turn)]
            case "values", dict():
                messages, _ = paired(self._read(self._reader.listed(data), turn))
                return [*from_snapshot(turn, list(messages.values())), *self._values(data)]
            case "custom", {"type": "llm_retry"}:
                return [ev.ModelRetried(self._reader.redactor.text(str(data.get("message") or "")))]
            case "custom", {"type": str(), "task_id": str()}:
                return task_event(self._reader, data)
            case "error", dict():
                kind, said = str(data.get("name") or data.get("error") or "error"), str(data.get("message") or "")
                # A bare word, such as a KeyError's, means nothing without the kind.
                message = said if " " in said else ": ".join(filter(None, (kind, said)))
                return [ev.ErrorReported(Failure(kind, self._reader.redactor.text(message)))]
        return []

    def _in_subgraph(self, event: str, data: Any, turn: Turn) -> list[ev.Change]:
        """An agent that is a node speaks to the user. What it is told, and its other state, are its own."""
        match event, data:
            case "messages", [{"type": "AIMessageChunk"}, _]:
                return self._translate(event, data, turn)
            case "updates", dict() if not data.get("__metadata__"):
                parts = (part for node in data if node != "__interrupt__" for part in as_list(data[node]))
                return [change for part in parts if isinstance(part, dict) for change in self._step(part, turn, True)]
        return []

    def _whole(self, raw: Json, turn: Turn) -> list[ev.Change]:
        """A node's messages stream whichever key it writes them to, so one in the user's role waits for its step."""
        if raw["type"] == "human" and self._reader.agent_writes_as_user:
            return []
        if raw["type"] == "ai":
            self._removals.announce(identity(raw))
        return from_update(turn, self._read([raw], turn))

    def _chunk(self, chunk: Json) -> list[ev.Change]:
        key = identity(chunk)
        if self._reader.is_hidden(chunk):  # only a message's first chunk may say so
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
        for part in as_list(update):
            if isinstance(part, dict):
                changes += [*self._step(part, turn), *self._values(part)]
        return changes

    def _step(self, update: Json, turn: Turn, in_subgraph: bool = False) -> list[ev.Change]:
        raws = self._reader.listed(update)
        retractions = self._removals.step(raws, turn, in_subgraph)
        made_up = {raw["id"] for raw in raws if MADE_UP_ID in raw}
        shown = {gist(reply) for reply in turn.replies()} if made_up else set()
        messages: list[Stored] = []
        for message in self._read([raw for raw in raws if not (in_subgraph and raw["type"] == "human")], turn):
            if isinstance(message, Reply) and message.id in made_up and message.id not in turn.baseline:
                # Only state tells which id it ends up with, so it is a draft until then.
                draft = replace(message, id=f"{turn.run_id}-{turn.seq}-{len(messages)}", stored=False, unnamed=True)
                messages += [] if gist(draft) in shown else [draft]
            else:
                messages.append(message)
        return [*retractions, *from_update(turn, messages)]

    def _values(self, raw: Json) -> list[ev.Change]:
        values = self._reader.values(raw)
        return [ev.ValuesChanged(values)] if values != ThreadValues() else []

    def _read(self, raws: list[Json], turn: Turn) -> list[Stored]:
        """Whole lists come again and again, so the past is skipped and an unchanged message is not read twice."""
        ends = () if turn.prompt and turn.prompt.answers else reversed(range(len(raws)))
        start = next((index for index in ends if raws[index].get("id") in turn.baseline), 0)
        messages = []
        for raw in raws[start:]:
            key = str(raw.get("id"))
            known, message = self._last_read.get(key, (None, None))
            if known != raw:
                self._last_read[key] = (raw, message := self._reader.message(raw))
            if isinstance(message, Prompt) and self._reader.agent_writes_as_user and not _is_input(message, turn):
                message = injected(message)
            if message:
                messages.append(message)
        return messages


def _is_input(prompt: Prompt, turn: Turn) -> bool:
    """Another client's message may not have had its id when we first saw the run. State gives it at the end."""
    return prompt.id in turn.baseline or bool(turn.prompt and turn.prompt.id == prompt.id)


def _is_own_voice(meta: Json) -> bool:
    """Middleware that wraps the model's own node marks its side calls."""
    marked = meta.get("lc_source") or meta.get("lc_internal_call") or meta.get("lc_tool_call_id")
    return speaks_to_user(meta.get("langgraph_node") or "") and not marked
