"""A user's list of threads, shared by all their tabs. Only its top is read again, however long it is."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol
from weakref import WeakValueDictionary

from chat_app.backends.base import Backend, ThreadSummary
from chat_app.backends.errors import BackendError
from chat_app.fold.turn import Turn
from chat_app.render.threads import ThreadRow
from chat_app.runs.hub import Hub
from chat_app.storage.database import DatabaseError
from chat_app.storage.marks import UNSEEN, marks_of, unmark

PAGE, FURTHER_PAGE = 50, 100
# Pages are by offset, which threads deleted elsewhere shift.
OVERLAP = 10
POLL_SECONDS = 15
# The least time between two reads, however many tabs and runs there are.
REST_SECONDS = 1
# The backend commits a run's status and title a little after it announces them.
SECOND_LOOK_SECONDS = 1.5


class Reader(Protocol):
    limit: int
    changed: asyncio.Event

    def edit(self, thread_id: str, **fields: Any) -> None: ...


class Listing:
    def __init__(self, hub: Hub, user_id: str) -> None:
        self.user_id = user_id
        self.has_more = False
        self.threads: dict[str, ThreadSummary] = {}
        self.readers: set[Reader] = set()
        self.read_at = -math.inf  # when the latest read that worked began
        self._hub = hub
        self._marks: dict[str, str] = {}
        self._entries: list[tuple[float, ThreadRow]] | None = None
        self._just_ended: set[str] = set()
        self._heard: Turn | None = None
        self._edits = self._mark_edits = 0
        self._tried_at = -math.inf
        self._stale = asyncio.Event()
        self._reading = asyncio.Lock()
        self._on_duty = asyncio.Lock()

    def entries(self) -> list[tuple[float, ThreadRow]]:
        """Each thread's row and the time of its last update, pinned ones first and then the newest."""
        if self._entries is None:
            live, ordered = self._live(), sorted(self.threads.values(), key=_place, reverse=True)
            self._entries = [(thread.updated_at, self._row(thread, live)) for thread in ordered if not thread.hidden]
        return self._entries

    def row_of(self, thread: ThreadSummary) -> ThreadRow:
        return self._row(thread, self._live())

    def is_read_again(self, thread_id: str) -> bool:
        """Whether the thread is in the top of the list, where its deletion would show."""
        return any(row.key == thread_id for _, row in self.entries()[:PAGE])

    def refresh_soon(self) -> None:
        self._stale.set()

    async def keep_current(self, connect: Callable[[], Awaitable[Backend]]) -> None:
        """Every tab runs this, and they take turns."""
        clock = asyncio.get_running_loop().time
        while True:
            async with self._on_duty:
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(self._tried_at + POLL_SECONDS):
                        await self._stale.wait()
                await asyncio.sleep(max(0, self._tried_at + REST_SECONDS - clock()))
                began = self._tried_at = clock()
                self._stale.clear()
                try:
                    with suppress(BackendError):  # the page's banner tells of it
                        await self.refresh(await connect())
                finally:
                    if self.read_at < began:
                        self._stale.set()

    async def refresh(self, backend: Backend) -> None:
        async with self._reading:
            began, edits = asyncio.get_running_loop().time(), self._edits
            self._drop_unshown()
            threads, has_more = await self._with_new_top(backend)
            await self._read_marks()
            if edits == self._edits:  # or what was read may be from before the edit
                self.threads, self.has_more, self.read_at = threads, has_more, began
                self._tell()

    async def load_more(self, backend: Backend) -> None:
        async with self._reading:
            offset = max(0, len(self.threads) - OVERLAP)
            page = await backend.threads.summaries(FURTHER_PAGE, offset)
            while offset and not (page and page[0].id in self.threads):
                offset = max(0, offset - PAGE)
                page = await backend.threads.summaries(FURTHER_PAGE, offset)
            first, listed = max(map(_place, page), default=(True, math.inf)), {each.id for each in page}
            self.has_more = len(page) == FURTHER_PAGE
            kept = (each for each in self.threads.values() if each.id in listed or _place(each) >= first)
            self.threads = {each.id: each for each in (*page, *kept)}
            self._tell()

    def edit(self, thread_id: str, **fields: Any) -> None:
        if thread_id in self.threads:
            self.threads[thread_id] = replace(self.threads[thread_id], **fields)
        for reader in self.readers:
            reader.edit(thread_id, **fields)
        self._edited()

    def remove(self, thread_id: str) -> None:
        self.threads.pop(thread_id, None)
        self._edited()

    async def mark_seen(self, thread_id: str) -> None:
        if (status := self._marks.get(thread_id, "")) in UNSEEN:
            await self._hub.log.flush()  # which writes the mark
            await unmark(self._hub.log.database, self.user_id, thread_id, status)
            if self._marks.get(thread_id) == status:
                self._mark(thread_id, "")

    def hear(self, thread_id: str, turn: Turn) -> None:
        """A run's status or title has changed. Every tab passes that on, and it shows before the backend is asked."""
        if turn is self._heard:
            return
        self._heard = turn
        if not turn.active:
            self._just_ended.add(thread_id)
            self._mark(thread_id, "" if turn.status == "stopped" else turn.status)
            if thread := self.threads.get(thread_id):
                self.threads[thread_id] = replace(thread, title=turn.values.title or thread.title)
            asyncio.get_running_loop().call_later(SECOND_LOOK_SECONDS, self._look_again, thread_id)
        self._stale.set()
        self._tell()

    def _look_again(self, thread_id: str) -> None:
        self._just_ended.discard(thread_id)
        if thread := self.threads.get(thread_id):
            self.threads[thread_id] = replace(thread, running=False)
        self._stale.set()

    def _mark(self, thread_id: str, status: str) -> None:
        self._marks[thread_id] = status
        self._mark_edits += 1
        self._tell()

    def _edited(self) -> None:
        self._edits += 1
        self._stale.set()
        self._tell()

    def _tell(self) -> None:
        self._entries = None
        for reader in self.readers:
            reader.changed.set()

    def _drop_unshown(self) -> None:
        """What lies below the top is never read again, so it is not kept for later."""
        shown = max((reader.limit for reader in self.readers), default=len(self.threads))
        if len(self.threads) > shown:
            kept = sorted(self.threads.values(), key=_place, reverse=True)[:shown]
            self.threads, self.has_more = {each.id: each for each in kept}, True

    async def _with_new_top(self, backend: Backend) -> tuple[dict[str, ThreadSummary], bool]:
        """Reads down to the first thread that has not moved, and keeps what is known below it."""
        top: dict[str, ThreadSummary] = {}
        for offset in range(0, len(self.threads) or 1, PAGE):
            page = await backend.threads.summaries(PAGE, offset)
            top |= {each.id: each for each in page}
            if len(page) < PAGE:
                return top, False
            if any(not each.pinned and self.threads.get(each.id) == each for each in page):
                below = {key: each for key, each in self.threads.items() if _place(each) <= _place(page[-1])}
                return top | below | top, self.has_more or page[-1].id not in self.threads
        return top, True

    async def _read_marks(self) -> None:
        edits = self._mark_edits
        if self._just_ended:
            await self._hub.log.flush()
        with suppress(DatabaseError):
            marks = await marks_of(self._hub.log.database, self.user_id)
            if edits == self._mark_edits:
                self._marks = marks

    def _live(self) -> dict[str, Turn]:
        runs = (run for run in self._hub.live.values() if run.follower.user_id == self.user_id)
        return {run.thread_id: run.follower.turn for run in runs if run.follower.turn.active}

    def _row(self, thread: ThreadSummary, live: dict[str, Turn]) -> ThreadRow:
        run = live.get(thread.id)
        running = run is not None or (thread.running and thread.id not in self._just_ended)
        title = (run and run.values.title) or thread.title
        return ThreadRow(thread.id, title, thread.pinned, "running" if running else self._marks.get(thread.id, ""))


class Listings:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._by_user: WeakValueDictionary[str, Listing] = WeakValueDictionary()

    def of(self, user_id: str) -> Listing:
        """It lasts as long as a tab holds it. Other replicas catch up at their next poll."""
        return self._by_user.get(user_id) or self._by_user.setdefault(user_id, Listing(self._hub, user_id))


def _place(thread: ThreadSummary) -> tuple[bool, float]:
    return thread.pinned, thread.updated_at
