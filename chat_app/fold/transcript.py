"""All sources as one list of turns: history orders them, stored text wins, and the run log adds what is lacking."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from msgspec.structs import replace

from chat_app.fold import resuming
from chat_app.fold.approved import as_reported
from chat_app.fold.copies import merged, paired
from chat_app.fold.drafts import without_copies
from chat_app.fold.messages import Message, Prompt, Reply, ThreadValues, Usage
from chat_app.fold.order import in_stored_order, placed_from_snapshot
from chat_app.fold.outcome import RunRecord, ending, reconsidered
from chat_app.fold.reducer import changed
from chat_app.fold.retraction import without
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
    retracted = {key for run in runs for key in run.retracted}
    groups = _grouped(stored.values(), runs, replaced)
    _place_unstored(groups, runs, thread)
    records = {record.id: record for record in thread.records}
    records |= {record.prompt.id: record for record in thread.records if record.prompt}
    last_resumes, edits = _last_resumes(thread), [edit for record in thread.records for edit in record.edits]
    turns: list[Turn] = []
    shown: set[str] = set()
    for group in _resumes_in_order(groups):
        if group.run:
            turn = _logged(group.run, group.stored, records)
        else:
            turn = _unlogged(group.stored, records, last_resumes)
        turn = without(turn, retracted) if retracted else turn
        if turn.earlier_answer and not replaced.issuperset(turn.replaces):
            turn = replace(turn, earlier_answer=())  # the backend has put the earlier turn back
        if not turns and orphans and not group.run:
            turn = replace(turn, orphans=orphans)
        if not shown.isdisjoint(turn.order):
            turn = replace(turn, order=tuple(key for key in turn.order if key not in shown))
        shown.update(turn.order)
        resuming.append(turns, as_reported(turn, edits))
    if turns:
        turns[-1] = resuming.as_it_stands(turns[-1], thread)
    return turns


def values_of(thread: Thread, turns: Sequence[Turn]) -> ThreadValues:
    values = thread.checkpoint.values
    if turns and turns[-1].active:
        return values.updated(turns[-1].values)
    # State keeps a to-do as the run left it, but nobody is working on it now.
    todos = (replace(todo, status="pending") if todo.status == "in_progress" else todo for todo in values.todos or ())
    return replace(values, todos=tuple(todos)) if values.todos else values


def _replaced(thread: Thread) -> set[str]:
    """The ids of superseded runs and messages. A replacement that the backend rolled back supersedes nothing."""
    current = set(paired(thread.checkpoint.messages)[0])
    prompts = {(row.id, row.run_id) for row in thread.history.rows.values() if isinstance(row, Prompt)}
    failed = {
        record.id for record in thread.records if record.may_roll_back and record.status not in ("active", "success")
    }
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


def _resumes_in_order(groups: list[_Group]) -> Iterator[_Group]:
    """State lists parallel branches in the graph's order, whichever run finished them."""

    def resumes(group: _Group) -> bool:
        return bool(group.run and group.run.prompt and group.run.prompt.answers)

    for are_resumes, stretch in groupby(groups, resumes):
        yield from sorted(stretch, key=lambda group: group.run.started_at if are_resumes and group.run else 0)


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
    turn = without_copies(replace(run, order=order, messages=messages), stored)
    return _counted(reconsidered(turn, records.get(run.run_id)), records.get(run.run_id))


def _last_resumes(thread: Thread) -> dict[str, RunRecord]:
    """For each run that paused, the last run that resumed it unlogged. State does not tell their messages apart."""
    last, paused = {}, ""
    for record in thread.records:
        if not (record.prompt and record.prompt.answers and not record.prompt.text):
            paused = record.id
        elif record.status != "active" and record.id not in thread.runs:
            last[paused] = record
    return last


def _unlogged(stored: list[Message], records: dict[str, RunRecord], last_resumes: dict[str, RunRecord]) -> Turn:
    run_id = next((each.run_id for each in reversed(stored) if each.run_id), "")
    record = records.get(run_id) or records.get(stored[0].id)
    turn = Turn(record.id if record else run_id, order=tuple(each.id for each in stored))
    turn = replace(turn, messages={each.id: each for each in stored})
    if record and record.status == "active":
        return turn
    end = ending(turn, last_resumes.get(turn.run_id) or record or RunRecord(run_id, "success"))
    seconds = next((reply.seconds for reply in turn.replies() if reply.seconds is not None), record and record.seconds)
    return _counted(replace(changed(turn, end, 0), seconds=seconds), record)


def _counted(turn: Turn, record: RunRecord | None) -> Turn:
    if record and record.usage.total:
        return replace(turn, usage=record.usage)
    usages = [reply.usage for reply in turn.replies()]
    return replace(turn, usage=Usage(sum(each.input for each in usages), sum(each.output for each in usages)))
