"""Sending a message, and stopping a run."""

from functools import cache
from typing import Annotated

import msgspec
import reflex as rx

from chat_app.backends.base import ID_PATTERN, TITLE_KEY, Backend, Choices
from chat_app.backends.deerflow import assistance
from chat_app.backends.errors import BackendError
from chat_app.fold.messages import Attachment, Prompt
from chat_app.render import units
from chat_app.render.transcript.tools import summary
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler
from chat_app.state.commands import compact, is_compact
from chat_app.state.live import thread_in_url
from chat_app.state.options import choices_of, remember
from chat_app.threads.queue import Queues
from chat_app.threads.queue_store import FollowUp

Id = Annotated[str, msgspec.Meta(pattern=rf"\A{ID_PATTERN.pattern}\Z")]
TITLE_CHARS = 60
MAX_FILES = 100


class Message(msgspec.Struct):
    """The browser mints both ids, so that sending the same thing again is harmless."""

    id: Id
    thread: Id
    text: str
    is_first: bool = False
    skips: bool = False  # the user chose to leave the open interrupts unanswered
    files: Annotated[tuple[Attachment, ...], msgspec.Meta(max_length=MAX_FILES)] = ()
    # Uploads that the user took away again. The gateway deletes none before their thread exists.
    removed: Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_FILES)] = ()


class Composer(rx.State):
    sending_to: rx.Field[str] = rx.field("")

    @handler
    async def stop(self) -> None:
        if thread_id := thread_in_url(self) or self.sending_to:
            await get_services().dispatcher.stop(await backend_of(self), thread_id)


def checked_text(text: str) -> str:
    encoded, limit = text.encode(errors="replace"), get_settings().max_message_bytes
    if len(encoded) > limit:
        raise BackendError(f"This message is {units.size(len(encoded))}, and the limit is {units.size(limit)}.")
    return encoded.decode()


@cache
def get_queues() -> Queues:
    return Queues(get_services().hub, get_services().dispatcher)


async def send_message(state: rx.State, outgoing: Message, paused: bool) -> bool:
    """Whether the message has begun a run. In a `paused` thread it is queued."""
    prompt = Prompt(outgoing.id, checked_text(outgoing.text), outgoing.files)
    if not prompt.text.strip() and not prompt.files:
        raise BackendError("The message is empty.")
    backend, choices = await backend_of(state), await choices_of(state, "" if outgoing.is_first else outgoing.thread)
    if not prompt.files and await is_compact(state, prompt.text):
        await compact(state, "" if outgoing.is_first else outgoing.thread, choices)
        return False
    sending = get_services().attachments.sending(backend, outgoing.thread, prompt.files, outgoing.removed)
    async with sending as delete_removed:
        if outgoing.is_first:
            await _create_thread(backend, outgoing.thread, prompt, choices)
        await delete_removed()
        queue = get_queues().of(backend.user.id, outgoing.thread)
        started = await queue.submit(backend, FollowUp(prompt, choices), paused)
    if not outgoing.is_first:
        choices = await choices_of(state, outgoing.thread)  # the user may have picked again meanwhile
    await remember(state, outgoing.thread, choices)
    return started


async def _create_thread(backend: Backend, thread_id: str, prompt: Prompt, choices: Choices) -> None:
    title = summary(prompt.text.strip() or prompt.files[0].name)[:TITLE_CHARS]
    await backend.create_thread(thread_id, title)
    if choices.agent:
        await backend.set_metadata(thread_id, {assistance.AGENT_KEY: choices.agent})
    if prompt.files and backend.user.owns_threads:  # the upload made the thread, and named it after the file
        await backend.set_metadata(thread_id, {TITLE_KEY: title})
