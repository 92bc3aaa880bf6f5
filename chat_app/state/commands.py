"""What a message that begins with a slash can be: a skill, or `/compact`."""

import reflex as rx

from chat_app.backends.base import Choices
from chat_app.backends.errors import BackendError
from chat_app.backends.parts import Offer, required
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler
from chat_app.state.changes import assign
from chat_app.state.notices import notify

COMPACT = "compact"
COMPACTED = "The agent now works from a summary of the earlier messages. You can still read them all."
TOO_SHORT = "There is too little in this chat to compact."


class Commands(rx.State):
    skills: rx.Field[tuple[Offer, ...]] = rx.field(())

    @handler
    async def load(self) -> None:
        if part := (await backend_of(self)).skills:
            skills = await part.offers()
            async with self:
                assign(self, skills=skills)


async def is_compact(state: rx.State, text: str) -> bool:
    return text.strip() == f"/{COMPACT}" and (await backend_of(state)).compaction is not None


async def compact(state: rx.State, thread_id: str, choices: Choices) -> None:
    backend = await backend_of(state)
    if not thread_id or not await required(backend.compaction).compact(thread_id, choices.model, choices.agent):
        raise BackendError(TOO_SHORT)
    await notify(state, COMPACTED, is_warning=False)
    get_services().open_threads.refresh_soon(backend.user.id, thread_id)
