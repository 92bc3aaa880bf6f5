"""One tab's view of its user's threads. It outlives a move to another chat, so the list stays where it was."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from chat_app.backends.base import Backend, ThreadSummary
from chat_app.backends.errors import NotFound
from chat_app.fold.turn import Turn
from chat_app.render.patches import Op, diff
from chat_app.render.threads import ThreadRow, thread_rows
from chat_app.runs.hub import Hub
from chat_app.threads.listing import FURTHER_PAGE, PAGE, Listing
from chat_app.views.feed import Patch, PatchFeed

# All of a user's tabs together are sent about this many patches a second.
PATCH_BUDGET = 20
# More rows than this are compared off the event loop.
INLINE_ROWS = 200


class SidebarView:
    def __init__(self, hub: Hub, listing: Listing) -> None:
        self.listing = listing
        self.feed = PatchFeed()
        self.limit = PAGE
        self.rows: Sequence[ThreadRow] = ()  # what the browser holds
        self.endings: list[tuple[str, Turn]] = []  # of the user's runs, with their threads, to be taken away
        self.changed = asyncio.Event()
        self.showing = asyncio.Lock()  # the task of the last chat may still be winding down
        self._hub = hub
        self._unlisted: ThreadSummary | None = None  # the open thread, if it lies further down
        self._made_at = asyncio.get_running_loop().time()

    @contextmanager
    def attached(self) -> Iterator[None]:
        if self.feed.needs_reset or not self.listing.readers:
            self.listing.refresh_soon()
        self.listing.readers.add(self)
        self.changed.set()
        try:
            with self._hub.users.listening(self.listing.user_id, self._hear):
                yield
        finally:
            self.listing.readers.discard(self)

    async def patches(self, utc_offset: int) -> AsyncIterator[Patch]:
        """After each change. A new tab waits for a fresh read."""
        while await self.changed.wait():
            await self.feed.ready()
            self.changed.clear()
            if self.listing.read_at >= self._made_at:
                yield await self._patch(utc_offset)
                await asyncio.sleep(len(self.listing.readers) / PATCH_BUDGET)

    def row_of(self, thread_id: str) -> ThreadRow:
        thread = self.listing.threads.get(thread_id) or self._unlisted
        return self.listing.row_of(thread) if thread and thread.id == thread_id else ThreadRow()

    async def look_up(self, connect: Callable[[], Awaitable[Backend]], thread_id: str) -> None:
        """Raises `NotFound` if it has been deleted."""
        try:
            found = replace(await (await connect()).threads.summary(thread_id), running=False)
        except NotFound:
            if thread_id in self.listing.threads:
                self.listing.remove(thread_id)
            raise
        if found != self._unlisted:
            self._unlisted = found
            self.changed.set()

    def edit(self, thread_id: str, **fields: Any) -> None:
        if self._unlisted and self._unlisted.id == thread_id:
            self._unlisted = replace(self._unlisted, **fields)

    def resend(self) -> None:
        self.limit = PAGE
        self.feed.resend()
        self.changed.set()

    async def show_more(self, backend: Backend) -> None:
        self.limit = min(self.limit, len(self.listing.threads)) + FURTHER_PAGE
        if self.listing.has_more and len(self.listing.threads) < self.limit:
            await self.listing.load_more(backend)
        self.changed.set()

    def _hear(self, turn: Turn) -> None:
        if run := self._hub.live.get(turn.run_id):
            self.listing.hear(run.thread_id, turn)
            if not turn.active and turn.status != "stopped":
                self.endings.append((run.thread_id, turn))

    async def _patch(self, utc_offset: int) -> Patch:
        entries = self.listing.entries()
        shown, has_more = entries[: self.limit], self.listing.has_more or len(entries) > self.limit

        def render() -> tuple[list[ThreadRow], list[Op]]:
            rows = thread_rows(shown, has_more, time.time(), utc_offset)
            return rows, diff(self.rows, rows)

        self.rows, ops = render() if len(shown) < INLINE_ROWS else await asyncio.to_thread(render)
        return self.feed.patch(self.listing.user_id, self.rows, ops)
