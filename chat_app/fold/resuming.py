"""A run that resumes after an interrupt carries on with the calls of an earlier turn."""

from msgspec.structs import replace

from chat_app.fold import decisions
from chat_app.fold.approved import as_approved
from chat_app.fold.copies import merged, with_results
from chat_app.fold.messages import Reply, StepStatus, Subtask
from chat_app.fold.outcome import ending
from chat_app.fold.reducer import ended
from chat_app.fold.subtasks import identity_of
from chat_app.fold.text import added, joined
from chat_app.fold.thread import Thread
from chat_app.fold.turn import Repeatable, Turn


def append(turns: list[Turn], turn: Turn) -> None:
    if turns:
        asked, caller = turns[-1].interrupts, caller_before(turns, len(turns))
        turns[caller], turn = continued(turns[caller], turn)
        turns[caller] = as_approved(turns[caller], asked, turn.prompt)
    turns.append(turn)


def caller_before(turns: list[Turn], index: int) -> int:
    """A subagent may pause several times within one call, so the caller can be more than one turn back."""
    return next((earlier for earlier in range(index - 1, 0, -1) if not only_resumes(turns[earlier])), 0)


def only_resumes(turn: Turn) -> bool:
    return bool(turn.prompt and turn.prompt.answers and not turn.last_reply)


def continued(previous: Turn, turn: Turn) -> list[Turn]:
    """Doing this again with a later state of `turn` gives the same as doing it only then."""
    if not (previous.interrupts or turn.orphans):
        return [previous, turn]
    called = {call.id for reply in previous.replies() for call in reply.calls}
    if previous.interrupts:
        cards = {key: _joined(previous.subtasks.get(key), card) for key, card in turn.subtasks.items() if key in called}
        callers = (merged(reply, turn.messages.get(reply.id, reply)) for reply in previous.replies() if reply.calls)
        finished = {reply.id: with_results(reply, turn.orphans) for reply in callers if isinstance(reply, Reply)}
        previous = replace(
            previous,
            messages=previous.messages | finished,
            subtasks=previous.subtasks | cards,
            paused_calls=_fate_of_paused_calls(turn),
            repeatable=replace(previous.repeatable, replies=previous.repeatable.replies | _replies(turn)),
        )
        previous, turn = _without(previous, _echoes(previous, previous.repeatable)), without_repeats(previous, turn)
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
        return replace(last, status="waiting", interrupts=pending, failure=None)
    if latest and overtaken:
        last = replace(last, interrupts=())
        return ended(last, replace(ending(last, latest), seconds=None))
    return last


def without_repeats(paused: Turn, turn: Turn) -> Turn:
    """A node starts over when it resumes, and says again what it streamed. It may also store the user's reply.

    The repeats leave only the order. They stay among the messages, for the next time that the node pauses and resumes.
    """
    if not (turn.prompt and turn.prompt.answers):
        return turn
    earlier = paused.repeatable
    drafts = (each for each in paused.messages.values() if isinstance(each, Reply) and not each.stored)
    said, shown = [*earlier.drafts, *(each.text for each in drafts)], earlier.message_ids.union(paused.messages)
    repeats = _echoes(turn, earlier) | shown.intersection(turn.order)
    if not turn.active:  # what it said again may have been stored among the paused turn's messages
        stored = {joined(reply.text) for reply in paused.replies() if reply.stored}
        repeats |= {draft.id for draft in turn.drafts() if joined(draft.text) in stored}
    for reply in turn.replies() if said else ():
        may_grow = turn.active and not reply.stored
        rests = ((text, added(reply.text, text)) for text in said if reply.text and not reply.calls)
        if same := next((text for text, rest in rests if rest == "" or (rest and may_grow)), None):
            said.remove(same)
            repeats.add(reply.id)
    return _without(replace(turn, repeatable=Repeatable(earlier.replies, tuple(said), shown)), repeats)


def _echoes(turn: Turn, earlier: Repeatable) -> set[str]:
    return {reply.id for reply in turn.replies() if reply.injected and joined(reply.text) in earlier.replies}


def _without(turn: Turn, repeats: set[str]) -> Turn:
    return replace(turn, order=tuple(key for key in turn.order if key not in repeats)) if repeats else turn


def _replies(turn: Turn) -> set[str]:
    made = decisions.read(turn.prompt.text) if turn.prompt and turn.prompt.answers else ()
    return {each.text.strip() for each in made}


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
