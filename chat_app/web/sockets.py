"""Ties Reflex's socket to a login, for as long as both last."""

import asyncio
import logging
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chat_app.auth.logins import Login, digest
from chat_app.web.limits import MAX_NESTING, SOCKET_BURST, SOCKET_MESSAGES_PER_SECOND, Allowance, nests_too_deep

POLICY_VIOLATION = 1008
# Reflex copies the headers into state and sends them to the page, so it sees only what a handshake needs.
KEPT_HEADERS = (b"host", b"origin", b"upgrade", b"connection", b"sec-websocket-protocol", b"accept-language")

logger = logging.getLogger(__name__)


def bound_to(login: Login, scope: Scope) -> Scope:
    """The client's token names a tab's state only within its login, so under another it finds nothing."""
    query = parse_qsl(scope.get("query_string", b"").decode("latin-1"))
    query = [(name, digest(f"{login.key}:{value}") if name == "token" else value) for name, value in query]
    return {**scope, "query_string": urlencode(query).encode()}


class Socket:
    def __init__(self, login: Login, receive: Receive, send: Send) -> None:
        self._login = login
        self._receive, self._send = receive, send
        self._allowance = Allowance(SOCKET_MESSAGES_PER_SECOND, SOCKET_BURST)
        self._closed = False

    async def serve(self, app: ASGIApp, scope: Scope) -> None:
        headers = [header for header in scope["headers"] if header[0] in KEPT_HEADERS]
        # Handlers find their login by this, in the one header that Reflex withholds from the page.
        headers.append((b"cookie", self._login.key.encode()))
        self._login.sockets += 1
        watching = asyncio.create_task(self._close_with_login())
        try:
            await app({**scope, "headers": headers}, self.receive, self.send)
        finally:
            watching.cancel()
            self._login.sockets -= 1

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "websocket.receive" and (objection := self._objection(message)):
            logger.warning("Closed a socket: %s", objection)
            await self._close(objection)
        if self._closed or self._login.ended.is_set():
            return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}
        return message

    async def send(self, message: Message) -> None:
        if self._login.ended.is_set():
            await self._close("The login has ended.")
        elif not self._closed:
            self._closed = message["type"] == "websocket.close"
            await self._send(message)

    def _objection(self, message: Message) -> str:
        if not self._allowance.take():
            return f"The limit is {SOCKET_MESSAGES_PER_SECOND} messages a second."
        if message.get("text") is None:
            return "Messages must be text."
        return f"The limit is {MAX_NESTING} levels of nesting." if nests_too_deep(message["text"]) else ""

    async def _close_with_login(self) -> None:
        await self._login.ended.wait()
        await self._close("The login has ended.")

    async def _close(self, reason: str) -> None:
        if not self._closed:
            self._closed = True
            with suppress(OSError):  # the client has gone already
                await self._send({"type": "websocket.close", "code": POLICY_VIOLATION, "reason": reason})
