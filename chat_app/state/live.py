"""The open thread: the background task that folds, renders and pushes, and the handlers of its rows."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import reflex as rx

from chat_app.backends.errors import NotFound
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.turns import RenderOptions
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler, page_task, user_of
from chat_app.state.changes import assign
from chat_app.state.chat import OUTCOMES, Chat, describe
from chat_app.state.player import player_of
from chat_app.threads.model import ThreadModel
from chat_app.views.transcript import TranscriptView

Companion = Callable[[rx.State, TranscriptView], Awaitable[None]]

logger = logging.getLogger(__name__)
_companions: list[Companion] = []


def companion(task: Companion) -> Companion:
    """Run `task` beside the open thread (or the new chat), for as long as it is open."""
    _companions.append(task)
    return task


class Live(rx.State):
    # The one var that changes with every frame, so it stands alone in its state.
    patch: rx.Field[tuple[Any, ...]] = rx.field(())
    _transcript: TranscriptView | None = None  # holds the folded thread
    _user_id: str = ""

    @page_task
    async def open(self) -> None:
        hub, settings, thread_id = get_services().hub, get_settings(), thread_in_url(self)
        thread_model = ThreadModel(hub, lambda: backend_of(self), thread_id)
        transcript = TranscriptView(
            thread_model, RenderOptions(FileUrls(settings.base_path, thread_id), settings.tool_details)
        )
        user = await user_of(self)
        async with self:
            self._transcript, self._user_id = transcript, user.id
            hinted_thread, _, run_hint = (await self.get_state(Chat)).run_hint.partition("/")
        try:
            async with asyncio.TaskGroup() as tasks:
                if thread_id:
                    tasks.create_task(thread_model.keep_current(run_hint if hinted_thread == thread_id else ""))
                for task in _companions:
                    tasks.create_task(_accompany(task, self, transcript))
                await _push(self, transcript)
        finally:
            transcript.close()

    @handler
    async def confirm(self, seq: int) -> None:
        with suppress(NotFound):
            (await transcript_of(self)).flow.confirm(seq)

    @handler
    async def resend(self) -> None:
        with suppress(NotFound):  # the next view begins with a reset anyway
            (await transcript_of(self)).resend()

    @handler
    async def show_older(self) -> None:
        await (await transcript_of(self)).show_older()

    @handler
    async def toggle(self, key: str) -> None:
        await (await player_of(self) or await transcript_of(self)).toggle(key)


def thread_in_url(state: rx.State) -> str:
    _, found, thread_id = state.router.url.path.removeprefix(get_settings().base_path).partition("/chat/")
    return thread_id.strip("/") if found else ""


async def transcript_of(state: rx.State) -> TranscriptView:
    """The calling tab's open thread."""
    user = await user_of(state)
    async with state:
        live = await state.get_state(Live)
        transcript, owner = live._transcript, live._user_id
    if not transcript or transcript.closed or owner != user.id:
        raise NotFound("This chat is not open any more. Reload the page.", 404)
    return transcript


async def _accompany(task: Companion, live: Live, transcript: TranscriptView) -> None:
    try:
        await task(live, transcript)
    except Exception:
        logger.exception("A part of the page failed; the conversation goes on")


async def _push(live: Live, transcript: TranscriptView) -> None:
    shown: dict[str, Any] = {}
    async for patch in transcript.patches():
        facts = describe(transcript)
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
