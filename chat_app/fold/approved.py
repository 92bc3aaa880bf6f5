"""A call that a person edited before approving it shows the arguments that ran."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec.structs import replace

from chat_app.fold import decisions
from chat_app.fold.messages import Call, Interrupt, Prompt
from chat_app.fold.text import Text, arguments
from chat_app.fold.turn import Turn

Args = dict[str, Text]
# The tool, the arguments that the model proposed, and the person's own or None.
Decided = tuple[str, Args, Args | None]


def as_approved(turn: Turn, interrupts: Iterable[Interrupt], answer: Prompt | None) -> Turn:
    decided = list(_decided(interrupts, answer)) if answer and answer.answers else []
    return _with_calls(turn, lambda call: _as_decided(call, decided)) if decided else turn


def as_reported(turn: Turn, edits: Collection[Args]) -> Turn:
    """For edits that the log lacks. Any tool could write the notice of one, so it counts only if a run made it."""

    def reported(call: Call) -> Call:
        edit = call.result.edited_args if call.result else None
        return replace(call, args=edit, proposed=call.args) if edit in edits and call.proposed is None else call

    return _with_calls(turn, reported) if edits else turn


def _with_calls(turn: Turn, change: Callable[[Call], Call]) -> Turn:
    def edited(calls: tuple[Call, ...]) -> tuple[Call, ...]:
        return tuple(map(change, calls))

    # The newest first, since the model may have made the same call before.
    replies = {
        reply.id: replace(reply, calls=calls)
        for reply in reversed(list(turn.replies()))
        if (calls := edited(reply.calls)) != reply.calls
    }
    cards = {
        key: replace(card, steps=tuple(replace(step, calls=edited(step.calls)) for step in card.steps[::-1])[::-1])
        for key, card in turn.subtasks.items()
    }
    return replace(turn, messages=turn.messages | replies, subtasks=turn.subtasks | cards)


def _decided(interrupts: Iterable[Interrupt], answer: Prompt) -> Iterator[Decided]:
    asked = [action for interrupt in interrupts for action in interrupt.actions or (None,)]
    made = decisions.read(answer.text)
    for action, decision in zip(asked, made, strict=True) if len(asked) == len(made) else ():
        if action:
            edit = arguments(json.loads(decision.text)) if decision.kind == "edit" else None
            yield action.tool, arguments(json.loads(action.args)), edit


def _as_decided(call: Call, decided: list[Decided]) -> Call:
    """Takes the call's decision out of `decided`. Some graphs store the call with the edit already made."""
    args = call.args if call.proposed is None else call.proposed
    if not (own := next((each for each in decided if each[0] == call.tool and args in each[1:]), None)):
        return call
    decided.remove(own)
    _, proposed, edit = own
    return replace(call, args=proposed, proposed=None) if edit is None else replace(call, args=edit, proposed=proposed)
