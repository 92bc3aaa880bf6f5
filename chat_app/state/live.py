"""The open thread: the background task that renders it and pushes the patches, and the handlers of its rows."""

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
from chat_app.state import account, find, follow_ups, inspector, options, panel, search
from chat_app.state.access import backend_of, handler, page_task, user_of
from chat_app.state.changes import assign
from chat_app.state.chat import OUTCOMES, Chat, describe
from chat_app.state.open_chat import OpenChat, thread_in_url, transcript_of
from chat_app.state.player import player_of
from chat_app.views.transcript import TranscriptView

Companion = Callable[[rx.State, TranscriptView], Awaitable[None]]

logger = logging.getLogger(__name__)
# Each runs beside the open thread (or the new chat), for as long as it is open.
COMPANIONS: tuple[Companion, ...] = (
    account.show_account,
    options.show_bound_model,
    follow_ups.show_queue,
    follow_ups.suggest,
    panel.keep_current,
    inspector.follow_the_thread,
    find.keep_finder,
    search.index_open_thread,
)


class Live(rx.State):
    # The one var that changes with every frame, so it stands alone in its state.
    patch: rx.Field[tuple[Any, ...]] = rx.field(())

    @page_task
    async def open(self) -> None:
        settings, thread_id, user = get_settings(), thread_in_url(self), await user_of(self)
        async with self:
            hinted_thread, _, run_hint = (await self.get_state(Chat)).run_hint.partition("/")
        run_hint = run_hint if hinted_thread == thread_id else ""
        async with get_services().open_threads.opened(user.id, thread_id, lambda: backend_of(self), run_hint) as model:
            transcript = TranscriptView(
                model, RenderOptions(FileUrls(settings.base_path, thread_id), settings.tool_details)
            )
            try:
                async with self:
                    chat = await self.get_state(OpenChat)
                    chat._transcript, chat._user_id = transcript, user.id
                async with asyncio.TaskGroup() as tasks:
                    for task in COMPANIONS:
                        tasks.create_task(_accompany(task, self, transcript))
                    await _push(self, transcript)
            finally:
                transcript.close()

    @handler
    async def confirm(self, seq: int) -> None:
        with suppress(NotFound):
            (await transcript_of(self)).feed.confirm(seq)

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
