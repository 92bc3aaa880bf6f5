"""The list of the user's threads, sent to the browser as patches, and what the rest of the page learns from it."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import reflex as rx

from chat_app.render.patches import Op, diff, reset
from chat_app.render.threads import ThreadRow, thread_rows
from chat_app.runs.listing import Listing, listings_of
from chat_app.runs.marks import UNSEEN, unmark
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler, page_task, user_of
from chat_app.state.changes import assign
from chat_app.state.chat import OUTCOMES
from chat_app.state.live import thread_in_url


@dataclass(frozen=True)
class Ending:
    run: str = ""
    thread: str = ""
    title: str = ""
    status: str = ""


class _Feed:
    """The rows that the browser holds. It outlives a move to another chat, so the list stays where it was."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.rows: Sequence[ThreadRow] | None = None
        self.seq = 0

    async def next_patch(self, utc_offset: int) -> tuple[int | Op, ...]:
        entries, has_more, held = self.listing.entries(), self.listing.has_more, self.rows

        def render() -> tuple[list[ThreadRow], list[Op]]:
            rows = thread_rows(entries, has_more, time.time(), utc_offset)
            # The time keeps a reset from equalling the last one, which the browser would not be told of.
            return rows, [(*reset(self.listing.user_id, rows), time.time())] if held is None else diff(held, rows)

        rows, ops = await asyncio.to_thread(render)
        if not ops or self.rows is not held:
            return ()
        self.rows, self.seq = rows, self.seq + 1
        return (self.seq, *ops)


class Sidebar(rx.State):
    patch: rx.Field[tuple[Any, ...]] = rx.field(())
    is_empty: rx.Field[bool] = rx.field(False)
    current: rx.Field[ThreadRow] = rx.field(default_factory=ThreadRow)  # the open thread
    others_marked: rx.Field[int] = rx.field(0)  # other threads that wait for the user or ended unseen
    any_running: rx.Field[bool] = rx.field(False)
    ending: rx.Field[Ending] = rx.field(default_factory=Ending)
    # Minutes east of UTC. components/js/frame.jsx stores it before the page connects.
    utc_offset: str = rx.SessionStorage("0", name="threadfold:utc-offset")
    _feed: _Feed | None = None

    @page_task
    async def keep_current(self) -> None:
        feed, open_id = await _feed_of(self), thread_in_url(self)
        listing = feed.listing
        listing.changed.set()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(listing.keep_current(lambda: backend_of(self), open_id))
            while await listing.changed.wait():
                listing.changed.clear()
                if listing.loaded:
                    await _push(self, feed, open_id)
                    await _announce(self, listing)

    @handler
    async def resend(self) -> None:
        feed = await _feed_of(self)
        feed.rows = None
        feed.listing.shorten()
        feed.listing.changed.set()

    @handler
    async def show_more(self) -> None:
        await (await _feed_of(self)).listing.load_more(await backend_of(self))

    @handler
    async def mark_seen(self, thread_id: str) -> None:
        listing = (await _feed_of(self)).listing
        if (status := listing.marks.get(thread_id, "")) in UNSEEN:
            await unmark(get_services().database, listing.user_id, thread_id, status)
            for each in listings_of(listing.user_id):
                each.unmark(thread_id)


async def _feed_of(sidebar: Sidebar) -> _Feed:
    user = await user_of(sidebar)
    async with sidebar:
        feed = sidebar._feed
        if not feed or feed.listing.user_id != user.id:
            feed = sidebar._feed = _Feed(Listing(get_services().hub, user.id))
    return feed


async def _push(sidebar: Sidebar, feed: _Feed, open_id: str) -> None:
    patch = await feed.next_patch(_seconds(sidebar.utc_offset))
    marked = [row for row in feed.rows or () if row.mark]
    async with sidebar:
        if patch:
            sidebar.patch = patch
        assign(
            sidebar,
            is_empty=not feed.listing.threads,
            current=feed.listing.row_of(open_id),
            others_marked=sum(row.mark != "running" and row.key != open_id for row in marked),
            any_running=any(row.mark == "running" for row in marked),
        )


async def _announce(sidebar: Sidebar, listing: Listing) -> None:
    while listing.endings:
        thread_id, turn = listing.endings.pop(0)
        if turn.status in OUTCOMES and turn.status != "stopped":
            title = turn.values.title or listing.row_of(thread_id).title
            # Emptied at once, or a reconnect would announce it again.
            for ending in (Ending(turn.run_id, thread_id, title, turn.status), Ending()):
                async with sidebar:
                    sidebar.ending = ending


def _seconds(minutes: str) -> int:
    try:
        return int(minutes) % 1440 * 60  # only the time of day at which a day begins matters
    except ValueError:
        return 0
