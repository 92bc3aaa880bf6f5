"""Follows what a run's steps write to the list of messages, to tell which ones a removal takes back."""

from itertools import dropwhile

from chat_app.backends.langchain.reader import Json, identity
from chat_app.fold import events as ev
from chat_app.fold.retraction import Removal, retracted
from chat_app.fold.turn import Turn

REMOVE_ALL = "__remove_all__"


class Removals:
    """State may have been loaded ahead of the stream, so the turn's own order does not say what was newest."""

    def __init__(self) -> None:
        self._written: dict[str, bool] = {}  # oldest first: whether it has reached the thread's own state
        self._announced: set[str] = set()  # streamed whole, ahead of their step
        self._removed: set[str] = set()

    def announce(self, message_id: str) -> None:
        if message_id not in self._written:
            self._announced.add(message_id)

    def step(self, raws: list[Json], turn: Turn, in_subgraph: bool) -> list[ev.Change]:
        named = [raw for raw in raws if isinstance(raw.get("id"), str)]
        written = {identity(raw): raw["type"] for raw in named if raw["type"] != "remove"}
        removed = {raw["id"].removesuffix("__user") for raw in named if raw["type"] == "remove"}
        taken_back = self._take_back(removed, written, turn) if removed else ()
        if taken_back and _keeps_a_result(raws, taken_back, turn):
            taken_back = ()
        if in_subgraph:  # it removes from its own copy, and the thread keeps what it already has
            taken_back = tuple(key for key in taken_back if not self._in_thread(key, turn))
        for key in written:
            self._written[key] = self._in_thread(key, turn) or not in_subgraph
        self._announced.difference_update(written)
        return [ev.MessagesRetracted(taken_back)] if taken_back else []

    def _in_thread(self, message_id: str, turn: Turn) -> bool:
        return self._written.get(message_id, message_id in turn.baseline and message_id not in turn.aside)

    def _take_back(self, removed: set[str], written: dict[str, str], turn: Turn) -> tuple[str, ...]:
        held, rewrites = self._held(turn), REMOVE_ALL in removed
        ids = frozenset(held if rewrites else removed).difference(written)
        known = {*held, *turn.aside, *self._written}
        kinds = {kind for key, kind in written.items() if key not in known}
        self._removed |= ids
        return retracted(turn, held, Removal(ids, rewrites, not kinds.isdisjoint(("human", "system")), "ai" in kinds))

    def _held(self, turn: Turn) -> list[str]:
        prompt = turn.prompt
        unheld = {*self._announced, *self._removed, *turn.replaces, *(draft.id for draft in turn.drafts())}
        if prompt and prompt.answers:
            unheld.add(prompt.id)
        steps = [key for key in turn.order if key not in self._written or (prompt and key == prompt.id)]
        steps += [key for key in self._written if key in turn.messages]
        past = [key for key in turn.baseline_order if key in turn.baseline]
        return [key for key in dict.fromkeys([*past, *steps]) if key not in unheld]


def _keeps_a_result(raws: list[Json], message_ids: tuple[str, ...], turn: Turn) -> bool:
    """A step that keeps the result of one of these calls, or of a later one, is only making room."""
    replies = dropwhile(lambda reply: reply.id not in message_ids, turn.replies())
    called = {call.id for reply in replies for call in reply.calls}
    return any(str(raw.get("tool_call_id")) in called for raw in raws)
