"""Requests to the backend on behalf of one user."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, NamedTuple, TypeVar

import httpx
from httpx_sse import EventSource

from chat_app.backends import errors
from chat_app.backends.http import failures
from chat_app.backends.http.decoding import MALFORMED, decode
from chat_app.backends.http.transport import EVENT_STREAM, FAILURES, Transport
from chat_app.backends.users import User
from chat_app.redaction import Redactor

T = TypeVar("T")

TIMEOUT = httpx.Timeout(20, connect=5)
STREAM_TIMEOUT = httpx.Timeout(45, connect=5)  # three missed heartbeats
READ_INLINE_BYTES = 50_000


class Frame(NamedTuple):
    event: str
    data: str
    id: str = ""


def new_client(
    base_url: str, api_key: str = "", transport: httpx.AsyncBaseTransport | None = None
) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        base_url=base_url,
        headers={"X-Api-Key": api_key} if api_key else {},
        # One client serves every user, so it must never remember a cookie.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        timeout=TIMEOUT,
        transport=transport or Transport(),
    )


@dataclass(frozen=True)
class Http:
    client: httpx.AsyncClient
    user: User
    redactor: Redactor

    @property
    def address(self) -> str:
        return str(self.client.base_url)

    def unchecked(self) -> "Http":
        return replace(self, user=replace(self.user, owns_threads=False))

    @asynccontextmanager
    async def open(self, method: str, path: str, **options: Any) -> AsyncIterator[httpx.Response]:
        """A successful response whose body is still to be read. All failures become a BackendError."""
        headers = {**self.user.headers, **options.pop("headers", {})}
        try:
            async with self.client.stream(method, path, headers=headers, **options) as response:
                if not response.is_success:
                    await response.aread()
                    error = failures.from_response(response)
                    raise type(error)(self.redactor.text(str(error)), error.status)
                yield response
        except FAILURES as error:
            raise failures.from_transport(error) from error

    async def read(self, parse: Callable[[Any], T], method: str, path: str, **options: Any) -> T:
        async with self.open(method, path, **options) as response:
            body = await response.aread()

        def parsed() -> T:
            try:
                return parse(decode(body) if body else None)
            except MALFORMED as error:
                raise failures.unexpected(response) from error

        return parsed() if len(body) < READ_INLINE_BYTES else await asyncio.to_thread(parsed)

    async def send(self, method: str, path: str, **options: Any) -> None:
        await self.read(lambda _: None, method, path, **options)

    async def probe(self, path: str) -> Any:
        """The JSON at `path`, or the BackendError that asking for it raised."""
        try:
            return await self.read(lambda raw: raw, "GET", path)
        except errors.BackendError as error:
            return error

    async def frames(self, path: str, headers: Mapping[str, str]) -> AsyncGenerator[Frame]:
        """Begins with an `open` frame of our own, once the backend has accepted the join."""
        headers = {"Accept": EVENT_STREAM, "Accept-Encoding": "identity", **headers}
        async with self.open("GET", path, headers=headers, timeout=STREAM_TIMEOUT) as response:
            if EVENT_STREAM not in response.headers.get("content-type", ""):
                raise failures.unexpected(response)
            yield Frame("open", "")
            async for event in EventSource(response).aiter_sse():
                if event.data:  # a heartbeat comment comes through as an empty event
                    yield Frame(event.event, event.data, event.id)
