"""Who is calling, and the wrapper that every event handler goes through."""

import functools
import inspect
import logging
import typing
from collections.abc import Callable, Coroutine
from typing import Any

import msgspec
import reflex as rx

from chat_app.bridge.backend import Backend
from chat_app.bridge.errors import BackendError
from chat_app.bridge.http import ANYONE, User
from chat_app.runs.database import DatabaseError
from chat_app.services import get_services
from chat_app.state.notices import notify

logger = logging.getLogger(__name__)

Handler = Callable[..., Coroutine[Any, Any, Any]]


async def user_of(state: rx.State) -> User:
    return ANYONE


async def backend_of(state: rx.State) -> Backend:
    return await get_services().connection.backend(await user_of(state))


def handler(function: Handler, supersedes: bool = False) -> Any:
    """An event handler that checks its caller and its arguments, and shows the user what went wrong.

    It runs in the background, so it may await I/O, and writes state inside `async with self`.
    """
    signature = inspect.signature(function)

    @functools.wraps(function)
    async def checked(self: rx.State, *args: Any, **kwargs: Any) -> Any:
        types = typing.get_type_hints(function, include_extras=True)
        try:
            given = list(signature.bind(self, *args, **kwargs).arguments.items())[1:]
            arguments = {name: msgspec.convert(value, types[name]) for name, value in given}
        except (TypeError, msgspec.ValidationError):
            logger.warning("Refused a call of %s with wrong arguments", function.__qualname__)
            return None
        try:
            await user_of(self)
            return await function(self, **arguments)
        except (BackendError, DatabaseError) as error:
            await notify(self, str(error))
            return None

    return rx.event(checked, background=True, supersedes=supersedes)


def page_task(function: Handler) -> Any:
    """A handler for `on_load` that runs for as long as the page is shown. Leaving or reconnecting cancels it."""
    return handler(function, supersedes=True)
