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
    return [*finished, *map(ev.MessageStored, own(turn, list(messages.values())))]


def from_snapshot(turn: Turn, messages: Sequence[Message]) -> list[ev.Change]:
    """For the thread's messages in their true order, complete or compacted."""
    ours = own(turn, messages)
    news = [each for each in ours if merged(known := turn.messages.get(each.id), each) != known]
    if not news:
        return []
    fresh = {each.id for each in news}
    neighbours = {later.id for earlier, later in pairwise(ours) if earlier.id in fresh}
    return [ev.Snapshot(tuple(each.id for each in ours if each.id in fresh | neighbours), tuple(news))]


def own(turn: Turn, messages: Sequence[Message]) -> Sequence[Message]:
    """The stretch that is this run's: after the baseline, and clear of the turns of other prompts."""
    start = next((index + 1 for index in reversed(range(len(messages))) if messages[index].id in turn.baseline), 0)
    rest = messages[start:]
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


def from_durable(turn: Turn, thread: Thread) -> list[ev.Change]:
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
    return [*changes, ev.ValuesChanged(thread.checkpoint.values), *asked]


def opening(record: RunRecord, thread: Thread) -> list[ev.Change]:
    """The first events of a run that another client started: the past is whatever stands before its prompt."""
    messages = list(stored_messages(thread)[0].values())
    prompts = [each for each in messages if isinstance(each, Prompt)]
    sent = record.prompt or Prompt("", "")
    prompt = next((each for each in prompts if each.run_id == record.id or each.id == sent.id), None)
    if not prompt and prompts and not sent.id and not prompts[-1].run_id and prompts[-1].text == sent.text:
        prompt = prompts[-1]
    past = messages[: messages.index(prompt)] if prompt else [each for each in messages if each.run_id != record.id]
    known = prompt or (sent if sent.id else None)
    started = ev.RunStarted(tuple(each.id for each in past), record.replaces)
    return [started, ev.UserMessageCreated(known)] if known else [started]
