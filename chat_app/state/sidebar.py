"""The list of the user's threads."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

import reflex as rx

from chat_app.bridge.errors import BackendError
from chat_app.fold.turn import Turn
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler, page_task, user_of
from chat_app.state.changes import assign

PAGE, MOST = 40, 1000
POLL_SECONDS = 15
# The backend commits a run's status and title a little after it announces them.
SECOND_LOOK_SECONDS = 1.5


@dataclass(frozen=True)
class ThreadLink:
    id: str
    title: str
    running: bool


class Sidebar(rx.State):
    threads: rx.Field[tuple[ThreadLink, ...]] = rx.field(())
    has_more: rx.Field[bool] = rx.field(False)
    _limit: int = PAGE

    @page_task
    async def keep_current(self) -> None:
        stale = asyncio.Event()

        def on_run_change(_: Turn) -> None:
            stale.set()
            asyncio.get_running_loop().call_later(SECOND_LOOK_SECONDS, stale.set)

        with get_services().hub.users.listening((await user_of(self)).id, on_run_change):
            while True:
                stale.clear()
                with suppress(BackendError):  # the page's banner tells of it
                    await refresh(self)
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await stale.wait()

    @handler
    async def show_more(self) -> None:
        async with self:
            self._limit = min(self._limit + PAGE, MOST)
        await refresh(self)


async def refresh(sidebar: Sidebar) -> None:
    limit = sidebar._limit
    summaries = await (await backend_of(sidebar)).threads(limit)
    threads = tuple(ThreadLink(each.id, each.title, each.running) for each in summaries)
    async with sidebar:
        assign(sidebar, threads=threads, has_more=len(threads) == limit < MOST)
