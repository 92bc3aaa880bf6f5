"""A thread's sources, and how newly loaded parts join them. Nothing is removed only for being absent."""

from collections.abc import Iterable

from msgspec.structs import replace

from chat_app.fold.copies import merged, paired
from chat_app.fold.messages import Interrupt, Message, Prompt, Result, Stored, ThreadValues, Value
from chat_app.fold.order import weave
from chat_app.fold.outcome import RunRecord
from chat_app.fold.turn import Turn


class Page(Value, frozen=True):
    """History rows by their thread-wide number, and the cursor to older ones."""

    rows: dict[int, Stored] = {}
    older: int | None = None


class Checkpoint(Value, frozen=True):
    messages: tuple[Stored, ...] = ()
    values: ThreadValues = ThreadValues()
    interrupts: tuple[Interrupt, ...] = ()
    run_id: str = ""  # the run that wrote it, where the backend tells
    aside: tuple[str, ...] = ()  # the ids of hidden messages, and of those that only a paused subgraph holds


class Thread(Value, frozen=True):
    history: Page = Page()
    checkpoint: Checkpoint = Checkpoint()
    checkpointed: dict[str, Message] = {}  # every message that any checkpoint so far has held, in order
    records: tuple[RunRecord, ...] = ()  # oldest first
    runs: dict[str, Turn] = {}  # from the run log, oldest first


def with_page(thread: Thread, page: Page) -> Thread:
    known = thread.history
    reaches_further = not known.rows or (bool(page.rows) and min(page.rows) <= min(known.rows))
    older = page.older if reaches_further else known.older
    thread = _without_replaced(thread, page)
    return replace(thread, history=Page(thread.history.rows | page.rows, older))


def with_older_page(thread: Thread, page: Page) -> Thread:
    return replace(thread, history=Page(thread.history.rows | page.rows, page.older))


def with_checkpoint(thread: Thread, checkpoint: Checkpoint) -> Thread:
    messages, _ = paired(checkpoint.messages)
    return replace(thread, checkpoint=checkpoint, checkpointed=_woven(thread.checkpointed, messages))


def with_run(thread: Thread, run: Turn) -> Thread:
    """A live run, as it now stands. Once it settles, the checkpoint's verdicts are out of date until it is reloaded."""
    runs = thread.runs | {run.run_id: run}
    thread = replace(thread, runs=runs if run.run_id in thread.runs else _oldest_first(runs))
    if run.active:
        return thread
    return replace(thread, checkpoint=Checkpoint(values=thread.checkpoint.values.updated(run.values)))


def with_logged(thread: Thread, runs: Iterable[Turn]) -> Thread:
    known = thread.runs | {run.run_id: run for run in runs if run.seq > thread.runs.get(run.run_id, Turn()).seq}
    return replace(thread, runs=_oldest_first(known))


def stored_messages(thread: Thread) -> tuple[dict[str, Message], dict[str, Result]]:
    """History and checkpoints as one sequence, and the history's results that have no call."""
    history, orphans = paired(row for _, row in sorted(thread.history.rows.items()))
    live = thread.checkpointed
    if thread.history.older is not None:
        # Unloaded pages may lie between these and the loaded rows, so they wait for their page.
        keys = list(live)
        logged = {key for turn in thread.runs.values() if turn.active for key in turn.order}
        first = next((index for index, key in enumerate(keys) if key in history or key in logged), 0)
        live, orphans = {key: live[key] for key in keys[first:]}, {}
    return _woven(history, live), orphans


def _without_replaced(thread: Thread, page: Page) -> Thread:
    """Forgets the messages of a replaced run that history has dropped. A later page has them if they are put back."""
    replaced = {key for run in thread.runs.values() for key in run.replaces}
    start = 0 if page.older is None else min(page.rows, default=page.older)
    rows = thread.history.rows
    gone = {seq: row for seq, row in rows.items() if seq >= start and row.run_id in replaced and seq not in page.rows}
    ids = paired(gone.values())[0]
    return replace(
        thread,
        history=replace(thread.history, rows={seq: row for seq, row in rows.items() if seq not in gone}),
        checkpointed={key: each for key, each in thread.checkpointed.items() if key not in ids},
    )


def _oldest_first(runs: dict[str, Turn]) -> dict[str, Turn]:
    return dict(sorted(runs.items(), key=lambda item: item[1].started_at))


def _woven(known: dict[str, Message], newer: dict[str, Message]) -> dict[str, Message]:
    both = known | newer
    order = weave(list(known), list(newer), stays=lambda key: not isinstance(both[key], Prompt))
    return {key: _copy(known.get(key), newer.get(key)) or both[key] for key in order}


def _copy(known: Message | None, newer: Message | None) -> Message | None:
    # Merged both ways, so that the newer copy also wins on results: history drops their failure details.
    return merged(merged(newer, known), newer) if known and newer else None
