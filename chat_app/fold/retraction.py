"""An agent that removes its newest messages takes them back. One that removes older ones only makes room."""

from collections.abc import Collection, Sequence
from itertools import takewhile

from msgspec.structs import replace

from chat_app.fold import events as ev
from chat_app.fold.messages import Message, Prompt, Reply, Result, Subtask, Value
from chat_app.fold.turn import Turn


class Removal(Value, frozen=True):
    """One step of the agent that removed messages from its state."""

    ids: frozenset[str]
    rewrites: bool = False  # it cleared the list and wrote it anew
    summarizes: bool = False  # it also wrote in the user's or the system's role
    replies: bool = False


def retracted(turn: Turn, held: Sequence[str], removal: Removal) -> tuple[str, ...]:
    """`held` is what the state held before the step, oldest first."""
    newest = tuple(takewhile(removal.ids.__contains__, reversed(held)))
    # It trims from the start. Which of two parallel branches wrote last is not known, so `newest` may not be.
    if len(newest) < len(removal.ids.intersection(held)):
        return ()
    takes_prompt = bool(turn.prompt and turn.prompt.id in newest)
    if removal.summarizes and (removal.rewrites or takes_prompt):
        return ()
    # An agent that keeps nothing has cleared its memory, unless it is refusing the thread's first exchange.
    if len(newest) == len(held) and (turn.baseline or removal.rewrites or not removal.replies):
        return ()
    return newest


def without(turn: Turn, message_ids: Collection[str]) -> Turn:
    """The user's own message stays, since they did send it."""
    order = tuple(key for key in turn.order if key not in message_ids or isinstance(turn.messages[key], Prompt))
    if len(order) == len(turn.order):
        return turn
    return replace(turn, order=order, messages={key: turn.messages[key] for key in order})


def blanked(events: Sequence[ev.Event], message_ids: Collection[str]) -> list[ev.Event]:
    """The events without what these replies said or called. Each keeps its `seq`, so that the run still replays."""
    call_ids: set[str] = set()

    def message(each: Message) -> Message:
        if not isinstance(each, Reply) or each.id not in message_ids:
            return each
        call_ids.update(call.id for call in each.calls)
        return Reply(each.id, stored=each.stored)

    def change(each: ev.Change) -> ev.Change:
        match each:
            case ev.CallStarted(key, call_id) if key in message_ids:
                call_ids.add(call_id)
            case ev.MessageDelta(key) | ev.ArgumentDelta(key) if key in message_ids:
                return ev.MessageDelta(key)
            case ev.CallFinished(call_id, result) if call_id in call_ids:
                return ev.CallFinished(call_id, Result(result.tool, result.ok))
            case ev.SubtaskUpdated(call_id, update) if call_id in call_ids:
                return ev.SubtaskUpdated(call_id, Subtask(update.status))
            case ev.MessageStored():
                return ev.MessageStored(message(each.message))
            case ev.Snapshot():
                return replace(each, messages=tuple(map(message, each.messages)))
        return each

    return [replace(event, change=change(event.change)) for event in events]
