"""One tab's list of threads, as far as it has been scrolled. Only its top is read again, however long it is."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakSet

from chat_app.bridge.backend import Backend, ThreadSummary
from chat_app.bridge.errors import BackendError
from chat_app.bridge.threads import summary_of
from chat_app.fold.turn import Turn
from chat_app.render.threads import ThreadRow
from chat_app.runs.database import DatabaseError
from chat_app.runs.hub import Hub
from chat_app.runs.marks import marks_of

PAGE = 50
# Pages are by offset, which threads deleted elsewhere shift.
OVERLAP = 10
POLL_SECONDS = 15
# The least time between two reads, however many runs have news.
REST_SECONDS = 0.5
# The backend commits a run's status and title a little after it announces them.
SECOND_LOOK_SECONDS = 1.5

_listings: WeakSet["Listing"] = WeakSet()


class Listing:
    def __init__(self, hub: Hub, user_id: str) -> None:
        self.user_id = user_id
        self.loaded = False
        self.has_more = False
        self.threads: dict[str, ThreadSummary] = {}
        self.marks: dict[str, str] = {}
        self.endings: list[tuple[str, Turn]] = []  # of the user's runs, by thread, for the reader to take away
        self.changed = asyncio.Event()
        self._hub = hub
        self._unlisted: ThreadSummary | None = None  # the open thread, if it lies further down
        self._just_ended: set[str] = set()
        self._edits = 0
        self._stale = asyncio.Event()
        self._reading = asyncio.Lock()
        _listings.add(self)

    def entries(self) -> list[tuple[float, ThreadRow]]:
        live = self._live()
        return [(thread.updated_at, self._row(thread, live)) for thread in self.threads.values()]

    def row_of(self, thread_id: str) -> ThreadRow:
        thread = self.threads.get(thread_id) or self._unlisted
        return self._row(thread, self._live()) if thread and thread.id == thread_id else ThreadRow()

    async def keep_current(self, connect: Callable[[], Awaitable[Backend]], open_id: str) -> None:
        with self._hub.users.listening(self.user_id, self._hear):
            while True:
                self._stale.clear()
                with suppress(BackendError):  # the page's banner tells of it
                    await self.refresh(await connect(), open_id)
                await asyncio.sleep(REST_SECONDS)
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS if self.loaded else SECOND_LOOK_SECONDS):
                        await self._stale.wait()

    async def refresh(self, backend: Backend, open_id: str = "") -> None:
        async with self._reading:
            edits = self._edits
            top, complete = await self._read_top(backend)
            marks = await self._read_marks()
            if edits != self._edits:
                return  # what was read may be from before the edit, which has asked for another look
            last = min(map(_place, top.values()), default=(False, 0))
            below = {} if complete else {key: each for key, each in self.threads.items() if _place(each) <= last}
            self.has_more = not complete and (self.has_more or below.keys() <= top.keys())
            self.threads, self.marks, self.loaded = top | below | top, marks, True
            self.changed.set()
        if open_id and open_id not in self.threads and not (self._unlisted and self._unlisted.id == open_id):
            self._unlisted = replace(await summary_of(backend, open_id), running=False)
            self.changed.set()

    async def load_more(self, backend: Backend) -> None:
        async with self._reading:
            offset = max(0, len(self.threads) - OVERLAP)
            known = len(self.threads)
            while self.has_more and len(self.threads) == known:
                page = await backend.threads(PAGE * 2, offset)
                self.threads = {each.id: each for each in page} | self.threads
                self.has_more, offset = len(page) == PAGE * 2 and offset <= known + PAGE * 2, offset + len(page)
            self.changed.set()

    def shorten(self) -> None:
        """Back to one page, for a browser that has to be sent the whole list."""
        if len(self.threads) > PAGE:
            top = sorted(self.threads.values(), key=_place, reverse=True)[:PAGE]
            self.threads, self.has_more = {each.id: each for each in top}, True
            self._stale.set()

    def edit(self, thread_id: str, **fields: Any) -> None:
        if thread_id in self.threads:
            self.threads[thread_id] = replace(self.threads[thread_id], **fields)
        if self._unlisted and self._unlisted.id == thread_id:
            self._unlisted = replace(self._unlisted, **fields)
        self._edited()

    def remove(self, thread_id: str) -> None:
        self.threads.pop(thread_id, None)
        self.unmark(thread_id)

    def unmark(self, thread_id: str) -> None:
        self.marks.pop(thread_id, None)
        self._edited()

    def _edited(self) -> None:
        self._edits += 1
        self.changed.set()
        self._stale.set()

    async def _read_top(self, backend: Backend) -> tuple[dict[str, ThreadSummary], bool]:
        """Down to the first thread that has not moved, and whether that reached the end of the list."""
        top: dict[str, ThreadSummary] = {}
        while True:
            page = await backend.threads(PAGE, len(top))
            is_repeat = all(each.id in top for each in page)
            top |= {each.id: each for each in page}
            if len(page) < PAGE:
                return top, True
            unmoved = any(not each.pinned and self.threads.get(each.id) == each for each in page)
            if unmoved or is_repeat or len(top) >= len(self.threads):
                return top, False

    async def _read_marks(self) -> dict[str, str]:
        if self._just_ended:
            await self._hub.log.flush()
        try:
            return await marks_of(self._hub.log.database, self.user_id)
        except DatabaseError:
            return self.marks

    def _hear(self, turn: Turn) -> None:
        run = self._hub.live.get(turn.run_id)
        if run and not turn.active:
            self.endings.append((run.thread_id, turn))
            self._just_ended.add(run.thread_id)
        self.changed.set()
        self._stale.set()
        asyncio.get_running_loop().call_later(SECOND_LOOK_SECONDS, self._look_again, run.thread_id if run else "")

    def _look_again(self, thread_id: str) -> None:
        self._just_ended.discard(thread_id)
        if thread_id in self.threads and thread_id not in self._live():
            self.threads[thread_id] = replace(self.threads[thread_id], running=False)
        self._stale.set()

    def _live(self) -> dict[str, Turn]:
        runs = (run for run in self._hub.live.values() if run.follower.user_id == self.user_id)
        return {run.thread_id: run.follower.turn for run in runs if run.follower.turn.active}

    def _row(self, thread: ThreadSummary, live: dict[str, Turn]) -> ThreadRow:
        run = live.get(thread.id)
        running = run is not None or (thread.running and thread.id not in self._just_ended)
        title = (run and run.values.title) or thread.title
        return ThreadRow(thread.id, title, thread.pinned, "running" if running else self.marks.get(thread.id, ""))


def listings_of(user_id: str) -> list[Listing]:
    """The user's tabs on this process. Those on other replicas catch up at their next poll."""
    return [listing for listing in _listings if listing.user_id == user_id]


def _place(thread: ThreadSummary) -> tuple[bool, float]:
    return thread.pinned, thread.updated_at
