"""Sending a message, and stopping a run."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

import msgspec
import reflex as rx

from chat_app.bridge import assistance, uploads
from chat_app.bridge.backend import ID_PATTERN, TITLE_KEY, Backend, Choices
from chat_app.bridge.errors import BackendError, NotFound
from chat_app.fold.messages import Attachment, Prompt
from chat_app.render import units
from chat_app.render.tools import summary
from chat_app.runs.database import DatabaseError
from chat_app.runs.queue import Queues
from chat_app.runs.unsent import FollowUp
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler
from chat_app.state.chat import Chat
from chat_app.state.commands import compact, is_compact
from chat_app.state.live import thread_in_url
from chat_app.state.options import choices_of, remember

Id = Annotated[str, msgspec.Meta(pattern=rf"\A{ID_PATTERN.pattern}\Z")]
TITLE_CHARS = 60
MAX_FILES = 100


class Outgoing(msgspec.Struct):
    """The browser mints both ids, so that sending the same thing again is harmless."""

    id: Id
    thread: Id
    text: str
    is_first: bool = False
    files: Annotated[tuple[Attachment, ...], msgspec.Meta(max_length=MAX_FILES)] = ()
    # Uploads that the user took away again. The gateway deletes none before their thread exists.
    removed: Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_FILES)] = ()


@dataclass(frozen=True)
class Receipt:
    """Until it has one, the browser keeps the message. With an `error`, the text goes back into the composer."""

    id: str = ""
    error: str = ""
    started: bool = False  # a queued message and a command get no row
    number: int = 0


class Composer(rx.State):
    receipt: rx.Field[Receipt] = rx.field(default_factory=Receipt)
    sending_to: rx.Field[str] = rx.field("")

    @handler
    async def send(self, message: dict[str, Any]) -> None:
        error, started = "Threadfold could not send this message. Its log says why.", False
        try:
            outgoing = msgspec.convert(message, Outgoing)
            async with self:
                self.sending_to = outgoing.thread
            error, started = "", await deliver(self, outgoing)
        except (msgspec.ValidationError, UnicodeError):
            error = "This message cannot be sent as it is."
        except DatabaseError as failure:
            error = f"The agent is busy, and the message could not be queued: {failure}"
        except BackendError as refusal:
            error = str(refusal)
        finally:
            async with self:
                self.receipt = Receipt(str(message.get("id"))[:64], error, started, self.receipt.number + 1)
            if started:
                await _until_shown(self, self.sending_to)
            async with self:
                self.sending_to = ""

    @handler
    async def stop(self) -> None:
        if thread_id := thread_in_url(self) or self.sending_to:
            await get_services().dispatcher.stop(await backend_of(self), thread_id)


async def _until_shown(state: rx.State, thread_id: str) -> None:
    """Keeps Stop on the page while a first message's chat opens and shows its run."""
    for _ in range(60):
        await asyncio.sleep(0.05)
        async with state:
            chat = await state.get_state(Chat)
            if chat.thread and (chat.thread != thread_id or chat.phase != "loading"):
                return


def checked_text(text: str) -> str:
    encoded, limit = text.encode(errors="replace"), get_settings().max_message_bytes
    if len(encoded) > limit:
        raise BackendError(f"This message is {units.size(len(encoded))}, and the limit is {units.size(limit)}.")
    return encoded.decode()


@cache
def get_queues() -> Queues:
    return Queues(get_services().hub, get_services().dispatcher)


async def deliver(state: rx.State, outgoing: Outgoing) -> bool:
    """Whether the message has begun a run."""
    prompt = Prompt(outgoing.id, checked_text(outgoing.text), outgoing.files)
    if not prompt.text.strip() and not prompt.files:
        raise BackendError("The message is empty.")
    backend, choices = await backend_of(state), await choices_of(state, "" if outgoing.is_first else outgoing.thread)
    if not prompt.files and await is_compact(state, prompt.text):
        await compact(state, "" if outgoing.is_first else outgoing.thread, choices)
        return False
    if prompt.files:
        (await uploads.limits(backend)).check(prompt.files)
    if outgoing.is_first:
        await _create_thread(backend, outgoing.thread, prompt, choices)
    for name in set(outgoing.removed) - {file.name for file in prompt.files}:
        with suppress(NotFound):
            await uploads.remove(backend, outgoing.thread, name)
    started = await get_queues().of(backend.user.id, outgoing.thread).submit(backend, FollowUp(prompt, choices))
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
