"""A run that resumes after an interrupt carries on with the calls of an earlier turn."""

from msgspec.structs import replace

from chat_app.fold.copies import with_results
from chat_app.fold.messages import StepStatus, Subtask
from chat_app.fold.subtasks import identity_of
from chat_app.fold.thread import Thread
from chat_app.fold.turn import Turn


def append(turns: list[Turn], turn: Turn) -> None:
    """A subagent may pause several times within one call, so the caller can be more than one turn back."""
    caller = len(turns) - 1
    while caller > 0 and only_resumes(turns[caller]):
        caller -= 1
    if turns:
        turns[caller], turn = continued(turns[caller], turn)
    turns.append(turn)


def only_resumes(turn: Turn) -> bool:
    return bool(turn.prompt and turn.prompt.answers and not turn.last_reply)


def continued(previous: Turn, turn: Turn) -> list[Turn]:
    """Doing this again with a later state of `turn` gives the same as doing it only then."""
    last = previous.last_reply
    if not last or not (previous.interrupts or turn.orphans):
        return [previous, turn]
    called = {call.id for call in last.calls}
    if previous.interrupts:
        cards = {key: _joined(previous.subtasks.get(key), card) for key, card in turn.subtasks.items() if key in called}
        previous = replace(
            previous,
            messages=previous.messages | {last.id: with_results(last, turn.orphans)},
            subtasks=previous.subtasks | cards,
            paused_calls=_fate_of_paused_calls(turn),
        )
    if not called.isdisjoint(turn.orphans):
        turn = replace(turn, orphans={key: each for key, each in turn.orphans.items() if key not in called})
    return [previous, turn]


def as_it_stands(last: Turn, thread: Thread) -> Turn:
    """The thread's last turn, with what the backend now waits for. Another client may have answered it unwatched."""
    pending = thread.checkpoint.interrupts
    latest = thread.records[-1] if thread.records else None
    overtaken = bool(last.interrupts and latest and latest.id not in thread.runs and latest.status != "active")
    if last.seq and (last.active or not overtaken or not thread.checkpoint.messages):
        # The logged copy may have been masked under other settings, and an answer is checked against today's.
        fresh = {each.id: each for each in pending}
        return replace(last, interrupts=tuple(fresh.get(each.id, each) for each in last.interrupts)) if fresh else last
    if pending:
        return replace(last, status="waiting", interrupts=pending)
    return replace(last, status="succeeded", interrupts=()) if overtaken else last


def _fate_of_paused_calls(turn: Turn) -> StepStatus:
    if not turn.prompt or not turn.prompt.answers:
        return "stopped"
    return "running" if turn.active else "waiting" if turn.interrupts else "stopped"


def _joined(earlier: Subtask | None, card: Subtask) -> Subtask:
    if not earlier:
        return card
    steps = {identity_of(step): step for step in (*earlier.steps, *card.steps)}.values()
    return replace(
        card,
        model=card.model or earlier.model,
        usage=max(earlier.usage, card.usage, key=lambda usage: usage.total),
        steps=tuple(replace(step, index=index) for index, step in enumerate(steps, 1)),
    )
