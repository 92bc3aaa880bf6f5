"""Who is calling, and the wrapper that every event handler goes through."""

import asyncio
import functools
import inspect
import logging
import typing
from collections.abc import Callable, Coroutine
from typing import Any

import msgspec
import reflex as rx

from chat_app.auth.logins import Login
from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError, SignedOut
from chat_app.backends.users import ANYONE, User
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.changes import assign
from chat_app.state.notices import notify
from chat_app.storage.database import DatabaseError
from chat_app.web.callers import user_tag

RETRY_SECONDS = 1

logger = logging.getLogger(__name__)

Handler = Callable[..., Coroutine[Any, Any, Any]]


class Access(rx.State):
    problem: rx.Field[str] = rx.field("")  # why it cannot yet be told whether this server has a sign-in
    # Whose page this is, as it says with each connection (js/owner.js), and who is signed in if that is someone else.
    page_user: str = rx.SessionStorage("", name="threadfold:user")
    other_user: rx.Field[str] = rx.field("")


async def login_of(state: rx.State) -> Login:
    """The socket's login, whose key `web.sockets` has put in place of the browser's cookies."""
    if get_settings().replay_file:
        return Login("", ANYONE)
    sign_in = get_services().sign_in
    return sign_in.anonymous if sign_in.method == "none" else await sign_in.login_with(state.router.headers.cookie)


async def user_of(state: rx.State) -> User:
    return (await login_of(state)).user


async def backend_of(state: rx.State) -> Backend:
    return await get_services().connection.backend(await user_of(state))


def handler(function: Handler, supersedes: bool = False, waits: bool = False) -> Any:
    """An event handler that checks its caller and its arguments, and shows the user what went wrong.

    It runs in the background, so it may await I/O, and writes state inside `async with self`.
    """
    signature = inspect.signature(function)
    hints = functools.cache(lambda: typing.get_type_hints(function, include_extras=True))

    @functools.wraps(function)
    async def checked(self: rx.State, *args: Any, **kwargs: Any) -> Any:
        types = hints()
        try:
            given = list(signature.bind(self, *args, **kwargs).arguments.items())[1:]
            arguments = {name: msgspec.convert(value, types[name]) for name, value in given}
        except (TypeError, msgspec.ValidationError):
            logger.warning("Refused a call of %s with wrong arguments", function.__qualname__)
            return None
        try:
            login = await (_wait_for_login(self) if waits else login_of(self))
            return await function(self, **arguments) if await _owns_page(self, login) else None
        except (BackendError, DatabaseError) as error:
            await notify(self, str(error))
            return None

    return rx.event(checked, background=True, supersedes=supersedes)


def page_task(function: Handler) -> Any:
    """A handler for `on_load` that runs for as long as the page is shown. Leaving or reconnecting cancels it."""

    @functools.wraps(function)
    async def keeping_state(self: rx.State) -> None:
        keeping = asyncio.create_task(_keep_state(self))
        try:
            await function(self)
        finally:
            keeping.cancel()

    return handler(keeping_state, supersedes=True, waits=True)


async def _owns_page(state: rx.State, login: Login) -> bool:
    """A tab that slept through a change of user connects as the new one, and sends what the last one left in it."""
    if not login.key:
        return True
    user = user_tag(login.user.id)
    async with state:
        access = await state.get_state(Access)
        assign(access, other_user="" if access.page_user in ("", user) else user)
        return not access.other_user


async def _keep_state(state: rx.State) -> None:
    """Reflex drops a state that nobody has touched for a while, even if its tab is only idle."""
    while True:
        await asyncio.sleep(rx.config.get_config().redis_token_expiration / 4)
        async with state:
            pass


async def _wait_for_login(state: rx.State) -> Login:
    """A backend that has never answered may have accounts, so the page gets nothing but the reason until it does."""
    while True:
        try:
            return await login_of(state)
        except SignedOut:
            raise
        except BackendError as error:
            async with state:
                assign(await state.get_state(Access), problem=str(error))
        await asyncio.sleep(RETRY_SECONDS)
