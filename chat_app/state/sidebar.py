"""The list of the user's threads, sent to the browser as patches, and what the rest of the page learns from it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import reflex as rx

from chat_app.backends.errors import BackendError, NotFound
from chat_app.fold.turn import Turn
from chat_app.render.threads import ThreadRow
from chat_app.render.tools import summary
from chat_app.runs.unsettled import follow_unsettled
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler, page_task, user_of
from chat_app.state.changes import assign
from chat_app.state.open_chat import thread_in_url
from chat_app.views.sidebar import SidebarView


@dataclass(frozen=True)
class Ending:
    run: str
    thread: str
    title: str
    status: str
    excerpt: str  # of the answer


class Sidebar(rx.State):
    patch: rx.Field[tuple[Any, ...]] = rx.field(())
    is_empty: rx.Field[bool] = rx.field(False)
    current: rx.Field[ThreadRow] = rx.field(default_factory=ThreadRow)  # the open thread
    others_marked: rx.Field[int] = rx.field(0)  # other threads that wait for the user or ended unseen
    any_running: rx.Field[bool] = rx.field(False)
    endings: rx.Field[tuple[Ending, ...]] = rx.field(())
    # Minutes east of UTC. components/js/frame.jsx stores it before the page connects.
    utc_offset: str = rx.SessionStorage("0", name="threadfold:utc-offset")
    _view: SidebarView | None = None

    @page_task
    async def keep_current(self) -> None:
        view, open_id = await _view_of(self), thread_in_url(self)
        looked_at = None
        async with view.showing, asyncio.TaskGroup() as tasks:
            with view.attached():
                if view.listing.read_at < 0:
                    tasks.create_task(_catch_up(self))
                tasks.create_task(view.listing.keep_current(lambda: backend_of(self)))
                async for patch in view.patches(_seconds(self.utc_offset)):
                    if open_id and looked_at != view.listing.read_at and not view.listing.is_read_again(open_id):
                        tasks.create_task(_look_up(self, view, open_id))
                        looked_at = view.listing.read_at
                    await _push(self, view, patch, open_id)

    @handler
    async def confirm(self, seq: int) -> None:
        (await _view_of(self)).feed.confirm(seq)

    @handler
    async def resend(self) -> None:
        (await _view_of(self)).resend()

    @handler
    async def show_more(self) -> None:
        await (await _view_of(self)).show_more(await backend_of(self))

    @handler
    async def mark_seen(self, thread_id: str) -> None:
        await (await _view_of(self)).listing.mark_seen(thread_id)


async def _view_of(sidebar: Sidebar) -> SidebarView:
    user = await user_of(sidebar)
    async with sidebar:
        view = sidebar._view
        if not view or view.listing.user_id != user.id:
            view = sidebar._view = SidebarView(get_services().hub, get_services().listings.of(user.id))
    return view


async def _catch_up(sidebar: Sidebar) -> None:
    with suppress(BackendError):
        await follow_unsettled(get_services().hub, await backend_of(sidebar))


async def _look_up(sidebar: Sidebar, view: SidebarView, open_id: str) -> None:
    """DeerFlow goes on listing the runs of a deleted thread, so the open chat has to be told of it."""
    with suppress(BackendError):
        try:
            await view.look_up(lambda: backend_of(sidebar), open_id)
        except NotFound:
            get_services().open_threads.refresh_soon(view.listing.user_id, open_id)


async def _push(sidebar: Sidebar, view: SidebarView, patch: tuple[Any, ...], open_id: str) -> None:
    marked = [row for row in view.rows if row.mark]
    endings, view.endings = view.endings, []
    async with sidebar:
        if patch:
            sidebar.patch = patch
        assign(
            sidebar,
            is_empty=not view.listing.entries(),
            current=view.row_of(open_id),
            others_marked=sum(row.mark != "running" and row.key != open_id for row in marked),
            any_running=any(row.mark == "running" for row in marked),
        )
        if endings:
            sidebar.endings = tuple(
                Ending(turn.run_id, key, view.row_of(key).title, turn.status, _excerpt(turn)) for key, turn in endings
            )
    if endings:
        async with sidebar:
            sidebar.endings = ()  # or a reconnect would announce them again


def _excerpt(turn: Turn) -> str:
    answer = turn.final_answer() if turn.status == "succeeded" else None
    return summary(answer.text[0].replace("**", "").lstrip("# \n")) if answer and answer.text else ""


def _seconds(minutes: str) -> int:
    try:
        return int(minutes) % 1440 * 60  # only the time of day at which a day begins matters
    except ValueError:
        return 0
