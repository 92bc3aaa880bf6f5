"""Find in thread, and landing on a message that a search found."""

import asyncio
from functools import partial
from typing import Any

import reflex as rx

from chat_app.backends.errors import BackendError, NotFound
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.turns import RenderOptions
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import handler
from chat_app.state.notices import notify
from chat_app.state.open_chat import transcript_of
from chat_app.views.find import MOST_ROWS, FindInChat
from chat_app.views.transcript import TranscriptView

# A call cancels the one before it.
latest_only = partial(handler, supersedes=True)

_finders: dict[TranscriptView, FindInChat] = {}


class Find(rx.State):
    """Each answer carries the `number` of its question."""

    found: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)
    landing: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)

    @latest_only
    async def ask(self, number: int, phrase: str) -> None:
        found = {"number": number, "rows": [], "failed": True}
        try:
            matches = await (await _finder_of(self)).matches(phrase)
            rows = [[passage.anchor, passage.row, count] for passage, count in matches]
            found = {"number": number, "rows": rows, "more": len(rows) == MOST_ROWS}
        except BackendError as error:
            await notify(self, str(error))
        async with self:
            self.found = found

    @latest_only
    async def reveal(self, number: int, message_id: str, words: list[str]) -> None:
        row = await (await _finder_of(self)).reveal(message_id, words)
        async with self:
            self.landing = {"number": number, "row": row}


async def keep_finder(state: rx.State, transcript: TranscriptView) -> None:
    options = RenderOptions(FileUrls(get_settings().base_path, transcript.thread_model.thread_id), show_details=False)
    _finders[transcript] = FindInChat(get_services().hub, transcript, options)
    try:
        await asyncio.Event().wait()
    finally:
        del _finders[transcript]


async def _finder_of(state: rx.State) -> FindInChat:
    if finder := _finders.get(await transcript_of(state)):
        return finder
    raise NotFound("This chat is not open any more. Reload the page.", 404)
