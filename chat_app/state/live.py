"""The open thread: the background task that folds, renders and pushes, and the handlers of its rows."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import reflex as rx

from chat_app.backends.errors import NotFound
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.turns import Look
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler, page_task, user_of
from chat_app.state.changes import assign
from chat_app.state.chat import OUTCOMES, Chat, describe
from chat_app.state.player import player_of
from chat_app.threads.model import Watch
from chat_app.views.transcript import Viewer

Companion = Callable[[rx.State, Viewer], Awaitable[None]]

logger = logging.getLogger(__name__)
_companions: list[Companion] = []


def companion(task: Companion) -> Companion:
    """Run `task` beside the open thread (or the new chat), for as long as it is open."""
    _companions.append(task)
    return task


class Live(rx.State):
    # The one var that changes with every frame, so it stands alone in its state.
    patch: rx.Field[tuple[Any, ...]] = rx.field(())
    _viewer: Viewer | None = None  # holds the folded thread
    _user_id: str = ""

    @page_task
    async def open(self) -> None:
        hub, settings, thread_id = get_services().hub, get_settings(), thread_in_url(self)
        watch = Watch(hub, lambda: backend_of(self), thread_id)
        viewer = Viewer(watch, Look(FileUrls(settings.base_path, thread_id), settings.tool_details))
        user = await user_of(self)
        async with self:
            self._viewer, self._user_id = viewer, user.id
            hinted_thread, _, run_hint = (await self.get_state(Chat)).run_hint.partition("/")
        try:
            async with asyncio.TaskGroup() as tasks:
                if thread_id:
                    tasks.create_task(watch.keep_current(run_hint if hinted_thread == thread_id else ""))
                for task in _companions:
                    tasks.create_task(_accompany(task, self, viewer))
                await _push(self, viewer)
        finally:
            viewer.close()

    @handler
    async def confirm(self, seq: int) -> None:
        with suppress(NotFound):
            (await viewer_of(self)).flow.confirm(seq)

    @handler
    async def resend(self) -> None:
        with suppress(NotFound):  # the next viewer begins with a reset anyway
            (await viewer_of(self)).resend()

    @handler
    async def show_older(self) -> None:
        await (await viewer_of(self)).show_older()

    @handler
    async def toggle(self, key: str) -> None:
        await (await player_of(self) or await viewer_of(self)).toggle(key)


def thread_in_url(state: rx.State) -> str:
    _, found, thread_id = state.router.url.path.removeprefix(get_settings().base_path).partition("/chat/")
    return thread_id.strip("/") if found else ""


async def viewer_of(state: rx.State) -> Viewer:
    """The calling tab's open thread."""
    user = await user_of(state)
    async with state:
        live = await state.get_state(Live)
        viewer, owner = live._viewer, live._user_id
    if not viewer or viewer.closed or owner != user.id:
        raise NotFound("This chat is not open any more. Reload the page.", 404)
    return viewer


async def _accompany(task: Companion, live: Live, viewer: Viewer) -> None:
    try:
        await task(live, viewer)
    except Exception:
        logger.exception("A part of the page failed; the conversation goes on")


async def _push(live: Live, viewer: Viewer) -> None:
    shown: dict[str, Any] = {}
    async for patch in viewer.patches():
        facts = describe(viewer)
        if not patch and facts == shown:
            continue
        async with live:
            if patch:
                live.patch = patch
            if facts != shown:
                chat = await live.get_state(Chat)
                if facts["status"] != shown.get("status"):
                    ended_here = shown.get("status") in ("running", "stopping")
                    assign(chat, outcome=OUTCOMES.get(facts["status"], "") if ended_here else "")
                assign(chat, **facts)
        shown = facts
