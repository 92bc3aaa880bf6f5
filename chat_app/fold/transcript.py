"""All sources as one list of turns: history orders them, stored text wins, and the run log adds what is lacking."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from chat_app.fold import events as ev
from chat_app.fold import resuming
from chat_app.fold.copies import merged, paired
from chat_app.fold.messages import Message, Prompt, Reply, ThreadValues, Usage
from chat_app.fold.order import in_stored_order, placed_from_snapshot
from chat_app.fold.outcome import RunRecord, ending
from chat_app.fold.reducer import changed
from chat_app.fold.thread import Thread, stored_messages
from chat_app.fold.turn import Turn


@dataclass
class _Group:
    run: Turn | None = None
    stored: list[Message] = field(default_factory=list)


def turns_of(thread: Thread) -> list[Turn]:
    stored, orphans = stored_messages(thread)
    replaced = _replaced(thread)
    runs = [run for run in thread.runs.values() if run.run_id not in replaced]
    groups = _grouped(stored.values(), runs, replaced)
    _place_unstored(groups, runs, thread)
    records = {record.id: record for record in thread.records}
    records |= {record.prompt.id: record for record in thread.records if record.prompt}
    turns: list[Turn] = []
    shown: set[str] = set()
    for group in groups:
        turn = _logged(group.run, group.stored, records) if group.run else _unlogged(group.stored, records)
        if not turns and orphans and not group.run:
            turn = replace(turn, orphans=orphans)
        if not shown.isdisjoint(turn.order):
            turn = replace(turn, order=tuple(key for key in turn.order if key not in shown))
        shown.update(turn.order)
        resuming.append(turns, turn)
    if turns:
        turns[-1] = resuming.as_it_stands(turns[-1], thread)
    return turns


def values_of(thread: Thread, turns: Sequence[Turn]) -> ThreadValues:
    values = thread.checkpoint.values
    return values.updated(turns[-1].values) if turns and turns[-1].active else values


def _replaced(thread: Thread) -> set[str]:
    """The ids of superseded runs and messages. A replacement that the backend rolled back supersedes nothing."""
    current = set(paired(thread.checkpoint.messages)[0])
    prompts = {(row.id, row.run_id) for row in thread.history.rows.values() if isinstance(row, Prompt)}
    failed = {record.id for record in thread.records if record.status not in ("active", "success")}
    replaced: set[str] = set()
    for run in thread.runs.values():
        restored = current | {key for key, _ in prompts} if run.replaces and run.run_id in failed else current
        if run.active or restored.isdisjoint(set(run.replaces) - set(run.order)):
            replaced.update(run.replaces)
    for record in thread.records:
        # Only an edit is rolled back. A regenerated turn, which keeps its prompt, is gone however the new run ends.
        is_regenerated = record.prompt and any((record.prompt.id, key) in prompts for key in record.replaces)
        if record.id not in failed or is_regenerated:
            replaced.update(record.replaces)
    return replaced


def _grouped(stored: Iterable[Message], runs: list[Turn], replaced: set[str]) -> list[_Group]:
    owners = {key: run for run in reversed(runs) for key in run.order}
    by_id = {run.run_id: run for run in runs}
    groups: list[_Group] = []
    of_run: dict[str, _Group] = {}
    for message in stored:
        run = owners.get(message.id) or by_id.get(message.run_id)
        if run and run.run_id in of_run:
            of_run[run.run_id].stored.append(message)
        elif run:
            of_run[run.run_id] = _Group(run, [message])
            groups.append(of_run[run.run_id])
        elif message.id in replaced or message.run_id in replaced:
            continue
        elif groups and isinstance(message, Reply):
            groups[-1].stored.append(message)
        else:
            groups.append(_Group(None, [message]))
    return groups


def _place_unstored(groups: list[_Group], runs: list[Turn], thread: Thread) -> None:
    """Runs that the backend has no trace of (yet, or any more) stand after what they followed."""
    placed = {group.run.run_id for group in groups if group.run}
    for number, run in enumerate(runs):
        if run.run_id in placed:
            continue
        earlier = {other.run_id for other in runs[:number]}
        after = [
            index
            for index, group in enumerate(groups)
            if (group.run and group.run.run_id in earlier) or any(each.id == run.follows for each in group.stored)
        ]
        if run is runs[-1] and _is_newest(run, thread.records):
            groups.append(_Group(run))
        elif after or thread.history.older is None:
            groups.insert(after[-1] + 1 if after else 0, _Group(run))


def _is_newest(run: Turn, records: Sequence[RunRecord]) -> bool:
    if any(each.id == run.run_id for each in records):
        return records[-1].id == run.run_id
    return run.active or all(each.created_at < run.started_at for each in records)


def _logged(run: Turn, stored: list[Message], records: dict[str, RunRecord]) -> Turn:
    if run.active:
        return run  # its follower brings in what is stored
    prompt = run.prompt or next((each for each in stored if isinstance(each, Prompt)), None)
    order = placed_from_snapshot(run, [each.id for each in stored], prompt.id if prompt else None)
    order = in_stored_order(order, [each.id for each in stored if isinstance(each, Reply)])
    messages = run.messages | {each.id: merged(run.messages.get(each.id), each) for each in stored}
    return _counted(replace(run, order=order, messages=messages), records.get(run.run_id))


def _unlogged(stored: list[Message], records: dict[str, RunRecord]) -> Turn:
    run_id = next((each.run_id for each in reversed(stored) if each.run_id), "")
    record = records.get(run_id) or records.get(stored[0].id)
    turn = Turn(record.id if record else run_id, order=tuple(each.id for each in stored))
    turn = replace(turn, messages={each.id: each for each in stored})
    if record and record.status == "active":
        return turn
    end: ev.Change = ending(turn, record or RunRecord(run_id, "success"))
    seconds = next((reply.seconds for reply in turn.replies() if reply.seconds is not None), None)
    return _counted(replace(changed(turn, end, 0), seconds=seconds), record)


def _counted(turn: Turn, record: RunRecord | None) -> Turn:
    if record and record.usage.total:
        return replace(turn, usage=record.usage)
    usages = [reply.usage for reply in turn.replies()]
    return replace(turn, usage=Usage(sum(each.input for each in usages), sum(each.output for each in usages)))
