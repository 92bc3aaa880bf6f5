"""Who is asking, and the wrapper that every route with data goes through."""

import functools
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from chat_app.bridge.backend import Backend
from chat_app.bridge.errors import BackendError, Unavailable
from chat_app.bridge.http import ANYONE
from chat_app.runs.database import DatabaseError
from chat_app.services import get_services

Endpoint = Callable[[Request, Backend], Awaitable[Response]]


def route(path: str, endpoint: Endpoint, *methods: str) -> Route:
    """The endpoint gets the caller's own way to the backend. An error that it raises becomes a plain-text reply."""

    @functools.wraps(endpoint)
    async def checked(request: Request) -> Response:
        try:
            return await endpoint(request, await get_services().connection.backend(ANYONE))
        except BackendError as error:
            return PlainTextResponse(str(error), 502 if isinstance(error, Unavailable) else error.status or 400)
        except DatabaseError as error:
            return PlainTextResponse(str(error), 503)

    return Route(path, checked, methods=list(methods or ["GET"]))
