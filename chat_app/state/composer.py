"""Sending a message, and stopping a run."""

import time
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import reflex as rx

from chat_app.bridge.backend import ID_PATTERN, RunRequest
from chat_app.bridge.errors import BackendError
from chat_app.fold.messages import Attachment, Prompt
from chat_app.render import units
from chat_app.render.tools import summary
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler
from chat_app.state.live import thread_in_url
from chat_app.state.options import choices_of

Id = Annotated[str, msgspec.Meta(pattern=rf"\A{ID_PATTERN.pattern}\Z")]
TITLE_CHARS = 60


class Outgoing(msgspec.Struct):
    """The browser mints both ids, so that sending the same thing again is harmless."""

    id: Id
    thread: Id
    text: str
    is_first: bool = False
    files: Annotated[tuple[Attachment, ...], msgspec.Meta(max_length=100)] = ()


@dataclass(frozen=True)
class Receipt:
    """Until it has one, the browser keeps the message. With an `error`, the text goes back into the composer."""

    id: str = ""
    error: str = ""
    number: int = 0


class Composer(rx.State):
    receipt: rx.Field[Receipt] = rx.field(default_factory=Receipt)
    sending_to: rx.Field[str] = rx.field("")

    @handler
    async def send(self, message: dict[str, Any]) -> None:
        try:
            outgoing = msgspec.convert(message, Outgoing)
        except msgspec.ValidationError:
            return
        error = ""
        async with self:
            self.sending_to = outgoing.thread
        try:
            await deliver(self, outgoing)
        except BackendError as refusal:
            error = str(refusal)
        async with self:
            self.sending_to, self.receipt = "", Receipt(outgoing.id, error, self.receipt.number + 1)

    @handler
    async def stop(self) -> None:
        if thread_id := thread_in_url(self) or self.sending_to:
            await get_services().dispatcher.stop(await backend_of(self), thread_id)


def checked_text(text: str) -> str:
    encoded, limit = text.encode(errors="replace"), get_settings().max_message_bytes
    if len(encoded) > limit:
        raise BackendError(f"This message is {units.size(len(encoded))}, and the limit is {units.size(limit)}.")
    return encoded.decode()


async def deliver(state: rx.State, outgoing: Outgoing) -> None:
    prompt = Prompt(outgoing.id, checked_text(outgoing.text), outgoing.files, at=time.time())
    if not prompt.text.strip() and not prompt.files:
        raise BackendError("The message is empty.")
    backend, choices = await backend_of(state), await choices_of(state)

    async def prepare() -> RunRequest:
        if outgoing.is_first:
            await backend.create_thread(outgoing.thread, summary(prompt.text or prompt.files[0].name)[:TITLE_CHARS])
        return RunRequest(prompt, choices)

    await get_services().dispatcher.send(backend, outgoing.thread, outgoing.id, prepare)
