"""What a list of stored messages means for one run. Only news become events, so repeated snapshots cost nothing."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from chat_app.fold import events as ev
from chat_app.fold.copies import merged, paired
from chat_app.fold.messages import Message, Prompt, Reply, Stored
from chat_app.fold.outcome import RunRecord
from chat_app.fold.thread import Thread, stored_messages
from chat_app.fold.turn import Turn


def from_update(turn: Turn, sequence: Sequence[Stored]) -> list[ev.Change]:
    """For messages that a step of the run has just written."""
    messages, _ = paired(sequence)
    # A compaction lists what it kept, which may begin with the results of an earlier turn.
    start = max((index for index, each in enumerate(sequence) if isinstance(each, Prompt)), default=0)
    _, orphans = paired(sequence[start:])
    finished = [ev.CallFinished(call_id, result) for call_id, result in orphans.items()]
    ours = own(turn, list(messages.values()))
    if any(earlier.id not in turn.messages and later.id in turn.messages for earlier, later in pairwise(ours)):
        return [*finished, *from_snapshot(turn, ours)]  # a new message stands ahead of one that has streamed
    return [*finished, *map(ev.MessageStored, ours)]


def from_snapshot(turn: Turn, messages: Sequence[Message]) -> list[ev.Change]:
    """For the thread's messages in their true order, complete or compacted."""
    ours = [each for each in own(turn, messages) if each.id not in turn.retracted]
    news = [each for each in ours if merged(known := turn.messages.get(each.id), each) != known]
    if not news:
        return []
    fresh = {each.id for each in news}
    neighbours = {later.id for earlier, later in pairwise(ours) if earlier.id in fresh}
    return [ev.Snapshot(tuple(each.id for each in ours if each.id in fresh | neighbours), tuple(news))]


def own(turn: Turn, messages: Sequence[Message]) -> Sequence[Message]:
    """The stretch that is this run's: after the baseline, and clear of the turns of other prompts."""
    resumes = bool(turn.prompt and turn.prompt.answers and all(each.id != turn.prompt.id for each in messages))
    # A branch that was paused may write ahead of one that had finished, so then only a prompt bounds the past.
    bounds = (index for index in reversed(range(len(messages))) if not resumes or isinstance(messages[index], Prompt))
    start = next((index + 1 for index in bounds if messages[index].id in turn.baseline), 0)
    rest = [each for each in messages[start:] if each.id not in turn.baseline]
    prompts = [index for index, each in enumerate(rest) if isinstance(each, Prompt)]
    if not prompts:
        return rest
    if turn.prompt:
        ours = next((index for index in prompts if rest[index].id == turn.prompt.id), None)
    else:
        ours = prompts[0] if rest[prompts[0]].run_id in ("", turn.run_id) else None
    if ours is None:
        return rest[: prompts[0]]
    end = next((index for index in prompts if index > ours), len(rest))
    return rest[0 if ours == prompts[0] else ours : end]


def from_stored(turn: Turn, thread: Thread) -> list[ev.Change]:
    """For history and state together. History also holds other runs' replies, such as one being regenerated."""
    known = turn.baseline | set(turn.order)
    messages = [
        replace(each, run_id="", seconds=None) if isinstance(each, Reply) else each
        for each in stored_messages(thread)[0].values()
        if isinstance(each, Prompt) or each.run_id in ("", turn.run_id) or each.id in known
    ]
    changes = from_snapshot(turn, messages)
    if thread.records and thread.records[-1].id != turn.run_id:
        return changes  # state has moved on to a later run
    interrupts = thread.checkpoint.interrupts
    is_over = not any(record.status == "active" for record in thread.records)
    asked = [ev.InputRequested(interrupts)] if interrupts and is_over else []
    order = [ev.OrderStored(tuple(each.id for each in own(turn, messages) if isinstance(each, Reply)))] * is_over
    return [*changes, *order, ev.ValuesChanged(thread.checkpoint.values), *asked]


def reopening(turn: Turn, record: RunRecord, thread: Thread) -> ev.RunReopened:
    started = _opening(replace(record, prompt=turn.prompt), thread)[0]
    return ev.RunReopened(tuple(key for key in started.baseline if key not in turn.messages))


def opening(record: RunRecord, thread: Thread) -> list[ev.Change]:
    """The first events of a run that another client started: the past is whatever stands before its prompt."""
    started, prompt = _opening(record, thread)
    return [started, ev.UserMessageCreated(prompt)] if prompt else [started]


def _opening(record: RunRecord, thread: Thread) -> tuple[ev.RunStarted, Prompt | None]:
    messages = list(stored_messages(thread)[0].values())
    prompts = [each for each in messages if isinstance(each, Prompt)]
    sent = record.prompt or Prompt("", "")
    prompt = next((each for each in prompts if each.run_id == record.id or each.id == sent.id), None)
    if not prompt and prompts and not sent.id and not prompts[-1].run_id and prompts[-1].text == sent.text:
        prompt = prompts[-1]
    past = messages[: messages.index(prompt)] if prompt else [each for each in messages if each.run_id != record.id]
    return ev.RunStarted(tuple(each.id for each in past), record.replaces), prompt or (sent if sent.id else None)
