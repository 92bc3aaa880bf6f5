"""The only place that decides where a message stands. It decides once, by identity, when the message is first seen."""

from collections.abc import Callable, Sequence

from chat_app.fold.messages import Message, Prompt, Reply
from chat_app.fold.turn import Turn


def placed(turn: Turn, message: Message) -> tuple[str, ...]:
    """A run's prompt leads its steps, however late it comes."""
    if message.id in turn.messages:
        return turn.order
    return (message.id, *turn.order) if isinstance(message, Prompt) else (*turn.order, message.id)


def placed_from_snapshot(turn: Turn, order: Sequence[str], prompt_id: str | None) -> tuple[str, ...]:
    """Whatever the backend has stored is older than a draft that it has not."""
    listed, end = set(order), len(turn.order)
    while end and turn.order[end - 1] not in listed and _is_draft(turn.messages[turn.order[end - 1]]):
        end -= 1
    steps = weave([key for key in turn.order[:end] if key != prompt_id], [key for key in order if key != prompt_id])
    return (*([prompt_id] if prompt_id else []), *steps, *turn.order[end:])


def in_stored_order(order: Sequence[str], stored: Sequence[str]) -> tuple[str, ...]:
    """A guess is possible after a gap, for a step that state had lost and history not yet got. This undoes it."""
    listed, ranked = set(stored), iter(stored)
    return tuple(next(ranked) if key in listed else key for key in order)


def weave(known: Sequence[str], other: Sequence[str], stays: Callable[[str], bool] = lambda _: False) -> list[str]:
    """Add the ids that only `other` has, without moving a known one.

    A new id goes just ahead of the next id that both share, or else at the end. One that `stays` with its
    predecessor also goes ahead of any known id in between that does not, so a reply remains in its own turn.
    """
    position = {key: index for index, key in enumerate(known)}
    ahead_of: dict[int, list[str]] = {}
    previous, new = -1, []

    def settle(limit: int) -> None:
        slot = limit
        if previous >= 0 and stays(new[0]):
            slot = next((index for index in range(previous + 1, limit) if not stays(known[index])), limit)
        for key in new:
            slot = slot if stays(key) else limit
            ahead_of.setdefault(slot, []).append(key)
        new.clear()

    for key in dict.fromkeys(other):
        if key not in position:
            new.append(key)
            continue
        if new:
            settle(position[key])
        previous = position[key]
    if new:
        settle(len(known))
    woven = [key for index, own in enumerate(known) for key in (*ahead_of.get(index, ()), own)]
    return woven + ahead_of.get(len(known), [])


def _is_draft(message: Message) -> bool:
    return isinstance(message, Reply) and not message.stored
