"""Sending a message: to a new thread or an old one, now or through the queue."""

from dataclasses import dataclass
from typing import Annotated

import msgspec

from chat_app.backends.base import ID_PATTERN, Backend, Choices
from chat_app.backends.errors import BackendError
from chat_app.fold.messages import Attachment, Prompt
from chat_app.render import units
from chat_app.render.tools import summary
from chat_app.settings import get_settings
from chat_app.threads.attachments import Attachments
from chat_app.threads.open_threads import OpenThreads
from chat_app.threads.queue import Queues
from chat_app.threads.queue_store import FollowUp

Id = Annotated[str, msgspec.Meta(pattern=rf"\A{ID_PATTERN.pattern}\Z")]
TITLE_CHARS = 60
MAX_FILES = 100


class Message(msgspec.Struct):
    """The sender mints both ids, so that sending the same thing again is harmless."""

    id: Id
    thread: Id
    text: str
    is_first: bool = False
    skips: bool = False  # the user chose to leave the open interrupts unanswered
    files: Annotated[tuple[Attachment, ...], msgspec.Meta(max_length=MAX_FILES)] = ()
    # Uploads that the user took away again. The gateway deletes none before their thread exists.
    removed: Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_FILES)] = ()


@dataclass(frozen=True)
class Sender:
    open_threads: OpenThreads
    queues: Queues
    attachments: Attachments

    async def send(self, backend: Backend, message: Message, choices: Choices) -> bool:
        """Whether the message has begun a run. If not, it is queued."""
        prompt = Prompt(message.id, checked_text(message.text), message.files)
        if not prompt.text.strip() and not prompt.files:
            raise BackendError("The message is empty.")
        is_paused = await self._meets_a_pause(backend, message)
        async with self.attachments.sending(backend, message.thread, prompt.files, message.removed) as delete_removed:
            if message.is_first:
                await _create_thread(backend, message.thread, prompt, choices)
            await delete_removed()
            queue = self.queues.of(backend.user.id, message.thread)
            return await queue.submit(backend, FollowUp(prompt, choices), is_paused)

    async def _meets_a_pause(self, backend: Backend, message: Message) -> bool:
        """Whether it would skip an interrupt that its writer had not seen."""
        if message.is_first or message.skips:
            return False
        turns = (await self.open_threads.current(backend, message.thread)).turns
        return bool(turns and turns[-1].interrupts)


def checked_text(text: str) -> str:
    encoded, limit = text.encode(errors="replace"), get_settings().max_message_bytes
    if len(encoded) > limit:
        raise BackendError(f"This message is {units.size(len(encoded))}, and the limit is {units.size(limit)}.")
    return encoded.decode()


async def _create_thread(backend: Backend, thread_id: str, prompt: Prompt, choices: Choices) -> None:
    title = summary(prompt.text.strip() or prompt.files[0].name)[:TITLE_CHARS]
    await backend.threads.create(thread_id, title)
    if choices.agent and backend.agents:
        await backend.agents.assign(thread_id, choices.agent)
    if prompt.files and backend.user.owns_threads:  # the upload made the thread, and named it after the file
        await backend.threads.suggest_title(thread_id, title)
