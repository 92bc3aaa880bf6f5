"""The one link to the backend, which finds out what kind of server is behind it."""

from collections.abc import Callable
from typing import Literal

import httpx

from chat_app.backends.accounts import Accounts
from chat_app.backends.base import Backend
from chat_app.backends.deerflow.accounts import GatewayAccounts
from chat_app.backends.deerflow.gateway import Gateway
from chat_app.backends.errors import BackendError, Unavailable, Unsupported
from chat_app.backends.http.client import Http
from chat_app.backends.langgraph.server import graph_backend
from chat_app.backends.users import ANYONE, User
from chat_app.redaction import Redactor

UNKNOWN = "The server at the backend's address is neither a DeerFlow gateway nor a LangGraph server. Check the address."
NEEDS_KEY = "The backend did not let Threadfold in. Check THREADFOLD_BACKEND_API_KEY."

Kind = Literal["deerflow", "langgraph"]


class Connection:
    def __init__(self, client: httpx.AsyncClient, redactor: Redactor) -> None:
        self.client = client
        self.redactor = redactor
        self.accounts: Accounts = GatewayAccounts(client, self._is_gateway)
        self._kind: Kind | None = None
        self._make: Callable[[Http], Backend] | None = None

    async def backend(self, user: User) -> Backend:
        """The backend may start later than we do, so it is examined until it has answered once."""
        return self._make(Http(self.client, user, self.redactor)) if self._make else await self.examined(user)

    async def examined(self, user: User) -> Backend:
        """With the parts that it has now. It may have been upgraded or set up anew."""
        http = Http(self.client, user, self.redactor)
        self._make = (await Gateway.examine(http)).backend if await self._is_gateway() else graph_backend
        return self._make(http)

    async def _is_gateway(self) -> bool:
        self._kind = self._kind or await _detect(Http(self.client, ANYONE, self.redactor))
        return self._kind == "deerflow"


async def _detect(http: Http) -> Kind:
    """Only a server's own mark counts: a proxy or an application's routes may answer either path with anything."""
    match health := await http.probe("/health"):
        case {"service": "deer-flow-gateway"}:
            return "deerflow"
    match info := await http.probe("/info"):
        case {"flags": dict(), "version": str()} | {"flags": {"assistants": _}}:
            return "langgraph"
    errors = [each for each in (info, health) if isinstance(each, BackendError)]
    if any(error.status in (401, 403) for error in errors):
        raise BackendError(NEEDS_KEY)
    raise next((error for error in errors if isinstance(error, Unavailable)), Unsupported(UNKNOWN))
