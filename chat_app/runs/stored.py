"""Loading what the backend has stored. Opening a thread, recovering from a gap and settling a run all come here."""

import asyncio
from collections.abc import Callable, Reversible
from dataclasses import dataclass

from msgspec.structs import replace

from chat_app.backends.base import Backend
from chat_app.fold.messages import Prompt, Stored
from chat_app.fold.outcome import RunRecord
from chat_app.fold.thread import Checkpoint, Page, Thread, with_checkpoint, with_page

LARGEST_PAGE = 200


@dataclass(frozen=True)
class StoredThread:
    records: tuple[RunRecord, ...]
    checkpoint: Checkpoint
    history: Page

    def joined_to(self, thread: Thread) -> Thread:
        return replace(with_checkpoint(with_page(thread, self.history), self.checkpoint), records=self.records)


async def load_stored(backend: Backend, thread_id: str, far_enough: Callable[[Page], bool]) -> StoredThread:
    # History answers for any id, so the run list's verdict on access has to win over its errors.
    records, checkpoint, history = await asyncio.gather(
        backend.threads.runs(thread_id),
        backend.threads.checkpoint(thread_id),
        _history(backend, thread_id, far_enough),
        return_exceptions=True,
    )
    if isinstance(records, BaseException):
        raise records
    if isinstance(checkpoint, BaseException):
        raise checkpoint
    if isinstance(history, BaseException):
        raise history
    writers = {checkpoint.run_id, _last_run(checkpoint.messages), _last_run(history.rows.values())}
    if writers - {"", *(each.id for each in records)}:
        records = await backend.threads.runs(thread_id)  # that run may have begun between the requests
    return StoredThread(records, backend.threads.attributed(checkpoint, records), history)


def _last_run(messages: Reversible[Stored]) -> str:
    return next((each.run_id for each in reversed(messages) if isinstance(each, Prompt)), "")


async def _history(backend: Backend, thread_id: str, far_enough: Callable[[Page], bool]) -> Page:
    page = await backend.threads.page(thread_id)
    rows = dict(page.rows)
    while page.older is not None and not far_enough(page):
        page = await backend.threads.page(thread_id, page.older, LARGEST_PAGE)
        rows = page.rows | rows
    return Page(rows, page.older)
