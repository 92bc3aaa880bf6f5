"""What the ways of signing in share."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from chat_app.auth.sign_in import Method
from chat_app.backends.accounts import Credentials
from chat_app.backends.errors import BackendError
from chat_app.services import get_services
from chat_app.storage.database import DatabaseError
from chat_app.web.callers import LOGIN_COOKIE, USER_COOKIE, address_of, set_cookie, user_tag
from chat_app.web.signin.pages import destination_of, page, redirect, unavailable, with_next

logger = logging.getLogger(__name__)


def public(path: str, endpoint: Callable[[Request], Awaitable[Response]], *verbs: str, only: Method | None) -> Route:
    """A route for those who may not be signed in, under one way of signing in or, with None, under any."""

    @functools.wraps(endpoint)
    async def visit(request: Request) -> Response:
        try:
            if only not in (await get_services().sign_in.find_method(), None):
                return redirect(destination_of(request))
            return await endpoint(request)
        except (BackendError, DatabaseError) as error:
            return unavailable(request, error)

    return Route(path, visit, methods=list(verbs))


async def sign_in_page(request: Request, status: int = 200, **parts: Any) -> Response:
    sign_in = get_services().sign_in
    if sign_in.method == "proxy":
        return page(request, "sign_in", 401, error="no_proxy_user")
    if sign_in.method == "oidc":
        return page(request, "sign_in", status, own_sso=True, **parts)
    setup, providers = await asyncio.gather(sign_in.accounts.setup(), sign_in.accounts.providers())
    if setup.needs_setup:
        return page(request, "setup", status, action="/auth/register", **parts)
    offers = {"providers": providers, "can_register": setup.registration_enabled}
    return page(request, "sign_in", status, action="/auth/sign-in", **offers, **parts)


async def admit_account(request: Request, credentials: Credentials, destination: str, keep: bool = True) -> Response:
    account = await get_services().sign_in.accounts.account(credentials)
    destination = with_next("/auth/password", destination) if account.needs_setup else destination
    return await admit(request, account.id, account.email, destination, credentials, keep)


async def admit(
    request: Request,
    user_id: str,
    name: str,
    destination: str,
    credentials: Credentials | None = None,
    keep: bool = True,
) -> Response:
    """Without `keep`, the browser forgets the login when it closes."""
    logins = get_services().sign_in.logins
    if earlier := request.cookies.get(LOGIN_COOKIE):
        await logins.end(earlier)
    response = redirect(destination)
    set_cookie(
        response, LOGIN_COOKIE, await logins.begin(user_id, name, credentials), logins.lifetime if keep else None
    )
    set_cookie(response, USER_COOKIE, user_tag(user_id), logins.lifetime)
    logger.info("User %s signed in from %s", user_id, address_of(request))
    return response
