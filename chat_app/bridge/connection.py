"""The configured backend: finds out which dialect it speaks, and hands out a way to it for each user."""

from typing import Any

import httpx

from chat_app.bridge.backend import Backend
from chat_app.bridge.deerflow import DeerFlow
from chat_app.bridge.errors import BackendError, Unavailable, Unreachable
from chat_app.bridge.http import Http, User
from chat_app.bridge.langgraph import LangGraph
from chat_app.bridge.redaction import Redactor

UNKNOWN = "The server at the backend's address is neither a DeerFlow gateway nor a LangGraph server. Check the address."
NEEDS_KEY = "The backend did not let Threadfold in. Check THREADFOLD_BACKEND_API_KEY."


class Connection:
    def __init__(self, client: httpx.AsyncClient, redactor: Redactor) -> None:
        self.client = client
        self.redactor = redactor
        self._dialect: type[Backend] | None = None

    async def backend(self, user: User) -> Backend:
        """The backend may start later than we do, so it is asked until it has answered once."""
        http = Http(self.client, user, self.redactor)
        self._dialect = self._dialect or await _detect(http)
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


async def _ask(http: Http, path: str) -> Any:
    try:
        return await http.read(lambda raw: raw, "GET", path)
    except Unreachable:
        raise
    except BackendError as error:
        return error
