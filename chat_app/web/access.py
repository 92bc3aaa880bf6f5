"""The wrapper that every route with data goes through."""

import functools
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from chat_app.auth.sign_in import SIGNED_OUT
from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError, SignedOut, Unavailable
from chat_app.services import get_services
from chat_app.storage.database import DatabaseError
from chat_app.web.callers import login_of
from chat_app.web.language import language_of
from chat_app.web.signin.pages import to_sign_in

Endpoint = Callable[[Request, Backend], Awaitable[Response]]


class CheckedRoute(Route):
    """Made by `route`. A test refuses any other kind that is not listed as public."""


def route(path: str, endpoint: Endpoint, *methods: str) -> Route:
    """The endpoint gets the caller's own way to the backend. An error that it raises becomes a plain-text reply."""

    @functools.wraps(endpoint)
    async def checked(request: Request) -> Response:
        try:
            login = await login_of(request)
            if login is None:
                is_visit = request.method == "GET" and "text/html" in request.headers.get("accept", "")
                return to_sign_in(request) if is_visit else refusal(request, SignedOut(SIGNED_OUT, 401))
            response = await endpoint(request, await get_services().connection.backend(login.user))
        except (BackendError, DatabaseError) as error:
            return refusal(request, error)
        # No cache may hand it to the next person.
        response.headers.setdefault("cache-control", "private, no-cache")
        return response

    return CheckedRoute(path, checked, methods=list(methods or ["GET"]))


def refusal(request: Request, error: BackendError | DatabaseError) -> Response:
    t = language_of(request).t
    if isinstance(error, DatabaseError):
        return PlainTextResponse(t("The database cannot be used. The server's log has the cause."), 503)
    return PlainTextResponse(t(str(error)), 502 if isinstance(error, Unavailable) else error.status or 400)
