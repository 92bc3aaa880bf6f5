"""The configured backend: finds out which dialect it speaks, and hands out a way to it for each user."""

from typing import Any

import httpx

from chat_app.backends.base import Backend
from chat_app.backends.deerflow.runner import DeerFlow
from chat_app.backends.deerflow.version_2_0 import DeerFlow20
from chat_app.backends.errors import BackendError, NotFound, Unavailable, Unreachable
from chat_app.backends.http.client import Http, User
from chat_app.backends.langgraph.runner import LangGraph
from chat_app.redaction import Redactor

UNKNOWN = "The server at the backend's address is neither a DeerFlow gateway nor a LangGraph server. Check the address."
NEEDS_KEY = "The backend did not let Threadfold in. Check THREADFOLD_BACKEND_API_KEY."
TOO_OLD = "This DeerFlow gateway is older than version 2.0.0, the oldest that Threadfold works with. Upgrade it."


class Connection:
    def __init__(self, client: httpx.AsyncClient, redactor: Redactor) -> None:
        self.client = client
        self.redactor = redactor
        self._dialect: type[Backend] | None = None
        self._gateway: type[DeerFlow] | None = None

    async def backend(self, user: User) -> Backend:
        """The backend may start later than we do, so it is asked until it has answered once."""
        http = Http(self.client, user, self.redactor)
        self._dialect = self._dialect or await _detect(http)
        if self._dialect is DeerFlow:
            self._gateway = self._gateway or await _detect_version(http)
            return (self._gateway or DeerFlow)(http)
        return self._dialect(http)


async def _detect(http: Http) -> type[Backend]:
    """Only a server's own mark counts: a proxy or an application's routes may answer either path with anything."""
    match health := await _ask(http, "/health"):
        case {"service": "deer-flow-gateway"}:
            return DeerFlow
    match info := await _ask(http, "/info"):
        case {"flags": dict(), "version": str()} | {"flags": {"assistants": _}}:
            return LangGraph
    errors = [each for each in (info, health) if isinstance(each, BackendError)]
    if any(error.status in (401, 403) for error in errors):
        raise BackendError(NEEDS_KEY)
    raise next((error for error in errors if isinstance(error, Unavailable)), BackendError(UNKNOWN))


async def _detect_version(http: Http) -> type[DeerFlow] | None:
    """By the routes that each release added. None while a gateway with accounts has no signed-in user to tell."""
    features = await _ask(http, "/api/features")
    if isinstance(features, NotFound):
        has_2_0_route = not isinstance(await _ask(http, "/api/suggestions/config"), NotFound)
        # Asked again, since a proxy may have answered 404 to everything for a moment.
        if isinstance(features := await _ask(http, "/api/features"), NotFound):
            if not has_2_0_route:
                raise BackendError(TOO_OLD)
            return DeerFlow20
    return None if isinstance(features, BackendError) else DeerFlow


async def _ask(http: Http, path: str) -> Any:
    try:
        return await http.read(lambda raw: raw, "GET", path)
    except Unreachable:
        raise
    except BackendError as error:
        return error
