"""A run's events folded into its turn. The same events always give the same turn."""

from collections.abc import Iterable

from msgspec.structs import replace

from chat_app.fold import drafts
from chat_app.fold import events as ev
from chat_app.fold.copies import merged, with_results
from chat_app.fold.messages import Call, Message, Prompt, Reply, Result, Subtask, Value
from chat_app.fold.order import in_stored_order, placed, placed_from_snapshot
from chat_app.fold.retraction import without
from chat_app.fold.subtasks import updated
from chat_app.fold.text import Text, extended, tail
from chat_app.fold.thinking import absorb
from chat_app.fold.turn import Turn

MISSING = " […] "


class Fold(Value, frozen=True):
    """A turn, and the events that came before their predecessors."""

    turn: Turn = Turn()
    early: dict[int, ev.Event] = {}


def reduce(fold: Fold, event: ev.Event) -> Fold:
    turn = fold.turn
    if event.seq <= turn.seq:
        return fold
    early = fold.early | {event.seq: event}
    while due := early.pop(turn.seq + 1, None):
        turn = replace(changed(turn, due.change, due.at), run_id=due.run_id, seq=due.seq)
    return Fold(turn, early)


def replay(events: Iterable[ev.Event], fold: Fold | None = None) -> Fold:
    fold = fold or Fold()
    for event in events:
        fold = reduce(fold, event)
    return fold


def changed(turn: Turn, change: ev.Change, at: float) -> Turn:
    if not turn.active:
        return _reopened(turn, change.baseline) if isinstance(change, ev.RunReopened) else turn
    match change:
        case ev.MessageDelta() | ev.CallStarted() | ev.ArgumentDelta():
            return _streamed(turn, change)
        case ev.RunStarted(baseline, replaces, earlier_answer, aside):
            follows = next((key for key in reversed(baseline) if key not in replaces), "")
            turn = replace(turn, follows=follows, replaces=replaces, earlier_answer=earlier_answer, started_at=at)
            return replace(turn, baseline=frozenset(baseline), baseline_order=baseline, aside=frozenset(aside))
        case ev.RunReopened():
            return turn
        case ev.UserMessageCreated(prompt):
            # A regenerated turn reuses its prompt, which must not count as the past.
            return _put(replace(turn, baseline=turn.baseline - {prompt.id}), prompt)
        case ev.MessageStored(message):
            return _stored(replace(turn, after_gap=False), message)
        case ev.MessagesRetracted(message_ids):
            return replace(without(turn, message_ids), retracted=turn.retracted.union(message_ids))
        case ev.Snapshot():
            return _reconciled(turn, change)
        case ev.OrderStored(order):
            return replace(turn, order=in_stored_order(turn.order, [key for key in order if key in turn.messages]))
        case ev.CallFinished(call_id, result):
            return with_result(replace(turn, after_gap=False), call_id, result)
        case ev.SubtaskUpdated(call_id, update):
            card = updated(turn.subtasks.get(call_id, Subtask()), update, at)
            return replace(turn, subtasks=turn.subtasks | {call_id: card})
        case ev.ValuesChanged(values):
            return replace(turn, values=turn.values.updated(values))
        case ev.ModelRetried(message):
            return replace(_without(turn, turn.drafts()), retrying=message, after_gap=False)
        case ev.ErrorReported(failure):
            return replace(turn, failure=failure)
        case ev.InputRequested(interrupts):
            return replace(turn, interrupts=tuple({each.id: each for each in turn.interrupts + interrupts}.values()))
        case ev.Gap():
            return _gapped(turn)
        case ev.LinkChanged(link):
            return replace(turn, link=link)
        case ev.StopRequested():
            return replace(turn, status="stopping")
        case ev.StopRefused():
            return _gapped(replace(turn, status="running"))
        case ev.RunSucceeded() | ev.RunWaiting() | ev.RunStopped() | ev.RunFailed():
            return _settled(ended(replace(turn, seconds=at - turn.started_at), change))


def ended(turn: Turn, ending: ev.Ending) -> Turn:
    if ending.seconds is not None:
        turn = replace(turn, seconds=ending.seconds)
    match ending:
        case ev.RunSucceeded(reason):
            status = "cut_short" if reason else "succeeded"
            return replace(turn, status=status, stop_reason=reason, failure=None, earlier_answer=())
        case ev.RunWaiting():
            return replace(turn, status="waiting", failure=None, earlier_answer=())
        case ev.RunStopped():
            return replace(turn, status="stopped")
        case ev.RunFailed(failure):
            return replace(turn, status="failed", failure=failure)


def with_result(turn: Turn, call_id: str, result: Result) -> Turn:
    for key in reversed(turn.order):
        reply = turn.messages[key]
        if isinstance(reply, Reply) and any(call.id == call_id for call in reply.calls):
            return _put(turn, with_results(reply, {call_id: result}))
    return replace(turn, orphans={call_id: result} | turn.orphans)


def _streamed(turn: Turn, delta: ev.MessageDelta | ev.CallStarted | ev.ArgumentDelta) -> Turn:
    draft = turn.messages.get(delta.message_id) or Reply(delta.message_id)
    if turn.status == "stopping" or draft.id in turn.baseline or not isinstance(draft, Reply):
        return turn
    if draft.stored:
        return replace(turn, after_gap=False)
    if turn.after_gap:
        # State was loaded after the gap, so any other draft was abandoned by a retry that we missed.
        turn = _without(turn, [other for other in turn.drafts() if other.id != draft.id])
        draft = _resumed(draft, delta)
    if turn.after_gap or turn.retrying:
        turn = replace(turn, after_gap=False, retrying="")
    return _put(turn, _grown(draft, delta))


def _grown(draft: Reply, delta: ev.MessageDelta | ev.CallStarted | ev.ArgumentDelta) -> Reply:
    match delta:
        case ev.MessageDelta(text=text, reasoning=reasoning):
            draft = replace(draft, reasoning=extended(draft.reasoning, reasoning)) if reasoning else draft
            return absorb(draft, text) if text else draft
        case ev.CallStarted(call_id=call_id, tool=tool):
            known = any(call.id == call_id for call in draft.calls)
            return draft if known else replace(draft, calls=(*draft.calls, Call(call_id, tool)))
        case ev.ArgumentDelta(call_id=call_id, name=name, text=text):
            calls = (
                replace(call, args=call.args | {name: extended(call.args.get(name, ()), text)})
                if call.id == call_id
                else call
                for call in draft.calls
            )
            return replace(draft, calls=tuple(calls))


def _stored(turn: Turn, message: Message) -> Turn:
    foreign_prompt = isinstance(message, Prompt) and turn.prompt and turn.prompt.id != message.id
    if message.id in turn.baseline or foreign_prompt:
        return turn
    known = turn.messages.get(message.id)
    turn = replace(turn, retrying="", retracted=turn.retracted - {message.id})
    return _put(turn if known else drafts.without_copies(turn, [message]), merged(known, message))


def _reconciled(turn: Turn, snapshot: ev.Snapshot) -> Turn:
    if turn.after_gap and any(isinstance(each, Reply) and each.id not in turn.messages for each in snapshot.messages):
        turn = _without(turn, [draft for draft in turn.drafts() if draft.id not in snapshot.order])
    turn = drafts.without_copies(turn, (each for each in snapshot.messages if each.id not in turn.messages))
    prompt = turn.prompt or next((each for each in snapshot.messages if isinstance(each, Prompt)), None)
    order = placed_from_snapshot(turn, snapshot.order, prompt.id if prompt else None)
    messages = turn.messages | {each.id: merged(turn.messages.get(each.id), each) for each in snapshot.messages}
    return _adopted(replace(turn, order=tuple(key for key in order if key in messages), messages=messages))


def _put(turn: Turn, message: Message) -> Turn:
    turn = replace(turn, order=placed(turn, message), messages=turn.messages | {message.id: message})
    return _adopted(turn) if turn.orphans else turn


def _adopted(turn: Turn) -> Turn:
    """Hand results that came early to the calls that have come since."""
    replies = {reply.id: with_results(reply, turn.orphans) for reply in turn.replies()}
    called = {call.id for reply in replies.values() for call in reply.calls}
    orphans = {call_id: result for call_id, result in turn.orphans.items() if call_id not in called}
    return replace(turn, messages=turn.messages | replies, orphans=orphans)


def _without(turn: Turn, replies: list[Reply]) -> Turn:
    return without(turn, {reply.id for reply in replies})


def _gapped(turn: Turn) -> Turn:
    turn = replace(turn, after_gap=True)
    for draft in turn.drafts():
        part = "text" if draft.text or not draft.reasoning else "reasoning"
        marked = {} if draft.calls else {part: _marked(getattr(draft, part))}
        turn = _put(turn, replace(draft, incomplete=True, **marked))
    return turn


def _resumed(draft: Reply, delta: ev.Body) -> Reply:
    if not isinstance(delta, ev.MessageDelta):
        return replace(draft, incomplete=True)
    part = "reasoning" if delta.reasoning or draft.thinking else "text"
    return replace(draft, incomplete=True, **{part: _marked(getattr(draft, part))})


def _marked(text: Text) -> Text:
    return text if tail(text).endswith(MISSING) else extended(text, MISSING)


def _settled(turn: Turn) -> Turn:
    turn = replace(drafts.settled(turn), baseline=frozenset(), baseline_order=(), aside=frozenset())
    return replace(turn, link="live", retrying="", after_gap=False)


def _reopened(turn: Turn, baseline: tuple[str, ...]) -> Turn:
    return replace(turn, status="running", failure=None, baseline=frozenset(baseline), baseline_order=baseline)
