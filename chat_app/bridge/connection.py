"""The configured backend: finds out which dialect it speaks, and hands out a way to it for each user."""

import httpx

from chat_app.bridge.backend import Backend
from chat_app.bridge.deerflow import DeerFlow
from chat_app.bridge.errors import BackendError, NotFound
from chat_app.bridge.http import Http, User
from chat_app.bridge.redaction import Redactor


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
    try:
        if await http.read(lambda raw: raw.get("service"), "GET", "/health") == "deer-flow-gateway":
            return DeerFlow
    except NotFound:
        pass
    raise BackendError("The server at the backend's address is not a DeerFlow gateway. Check the address.")
