"""Which thread the calling tab has open."""

import reflex as rx

from chat_app.backends.errors import NotFound
from chat_app.settings import get_settings
from chat_app.state.access import user_of
from chat_app.views.transcript import TranscriptView


class OpenChat(rx.State):
    _transcript: TranscriptView | None = None  # holds the folded thread
    _user_id: str = ""


def thread_in_url(state: rx.State) -> str:
    _, found, thread_id = state.router.url.path.removeprefix(get_settings().base_path).partition("/chat/")
    return thread_id.strip("/") if found else ""


async def transcript_of(state: rx.State) -> TranscriptView:
    user = await user_of(state)
    async with state:
        chat = await state.get_state(OpenChat)
        transcript, owner = chat._transcript, chat._user_id
    if not transcript or transcript.closed or owner != user.id:
        raise NotFound("This chat is not open any more. Reload the page.", 404)
    return transcript
