"""What a message that begins with a slash can be: a skill, or `/compact`."""

from contextlib import suppress

import reflex as rx

from chat_app.backends.base import Choices
from chat_app.backends.deerflow import assistance
from chat_app.backends.deerflow.assistance import Offer
from chat_app.backends.errors import BackendError, NotFound
from chat_app.state.access import backend_of, handler
from chat_app.state.changes import assign
from chat_app.state.live import transcript_of
from chat_app.state.notices import notify
from chat_app.state.options import offers

COMPACT = "compact"
COMPACTED = "The agent now works from a summary of the earlier messages. You can still read them all."
TOO_SHORT = "There is too little in this chat to compact."


class Commands(rx.State):
    skills: rx.Field[tuple[Offer, ...]] = rx.field(())

    @handler
    async def load(self) -> None:
        if await offers(self, "skills"):
            skills = await assistance.skills(await backend_of(self))
            async with self:
                assign(self, skills=skills)


async def is_compact(state: rx.State, text: str) -> bool:
    return text.strip() == f"/{COMPACT}" and await offers(state, COMPACT)


async def compact(state: rx.State, thread_id: str, choices: Choices) -> None:
    if not thread_id or not await assistance.compact(await backend_of(state), thread_id, choices):
        raise BackendError(TOO_SHORT)
    await notify(state, COMPACTED, is_warning=False)
    with suppress(NotFound):
        (await transcript_of(state)).thread_model.refresh_soon()
