"""The server's reply to a form that stays open, with what was typed in it, until its request has worked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import reflex as rx

from chat_app.backends.errors import BackendError
from chat_app.storage.database import DatabaseError


@dataclass(frozen=True)
class FormReply:
    ticket: str = ""
    error: str = ""


class Replies(rx.State):
    latest: rx.Field[FormReply] = rx.field(default_factory=FormReply)


@asynccontextmanager
async def replying(state: rx.State, ticket: str) -> AsyncIterator[None]:
    error = ""
    try:
        yield
    except (BackendError, DatabaseError) as refusal:
        error = str(refusal)
    async with state:
        (await state.get_state(Replies)).latest = FormReply(ticket[:64], error)
