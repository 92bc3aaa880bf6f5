"""Requests to the backend on behalf of one user."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, MutableMapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any, TypeVar

import httpx
from cachetools import TTLCache
from httpx_sse import EventSource

from chat_app.backends import errors
from chat_app.backends.http.decoding import decode
from chat_app.backends.http.transport import EVENT_STREAM, FAILURES, Transport
from chat_app.backends.langchain.frames import Frame
from chat_app.backends.langchain.reader import MALFORMED
from chat_app.redaction import Redactor

T = TypeVar("T")

TIMEOUT = httpx.Timeout(20, connect=5)
STREAM_TIMEOUT = httpx.Timeout(45, connect=5)  # three missed heartbeats
READ_INLINE_BYTES = 50_000
OWNED_SECONDS = 10


@dataclass(frozen=True)
class User:
    """Who is asking. `headers` are their credentials for the backend, and live in memory only.

    For a backend that has no accounts, `owns_threads` makes us mark each thread with its user and check the mark.
    """

    id: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    owns_threads: bool = False
    # Threads whose mark was seen a moment ago, so that it is not read again for every request.
    owned: MutableMapping[str, bool] = field(default_factory=lambda: TTLCache(1000, OWNED_SECONDS), compare=False)


ANYONE = User("default")  # the one user of a server that has no sign-in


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

    @asynccontextmanager
    async def open(self, method: str, path: str, **options: Any) -> AsyncIterator[httpx.Response]:
        """A successful response whose body is still to be read. All failures become a BackendError."""
        headers = {**self.user.headers, **options.pop("headers", {})}
        try:
            async with self.client.stream(method, path, headers=headers, **options) as response:
                if not response.is_success:
                    await response.aread()
                    error = errors.from_response(response)
                    raise type(error)(self.redactor.text(str(error)), error.status)
                yield response
        except FAILURES as error:
            raise errors.from_transport(error) from error

    async def read(self, parse: Callable[[Any], T], method: str, path: str, **options: Any) -> T:
        async with self.open(method, path, **options) as response:
            body = await response.aread()

        def parsed() -> T:
            try:
                return parse(decode(body) if body else None)
            except MALFORMED as error:
                raise errors.unexpected(response) from error

        return parsed() if len(body) < READ_INLINE_BYTES else await asyncio.to_thread(parsed)

    async def send(self, method: str, path: str, **options: Any) -> None:
        await self.read(lambda _: None, method, path, **options)

    async def frames(self, path: str, headers: Mapping[str, str]) -> AsyncGenerator[Frame]:
        """Begins with an `open` frame of our own, once the backend has accepted the join."""
        headers = {"Accept": EVENT_STREAM, "Accept-Encoding": "identity", **headers}
        async with self.open("GET", path, headers=headers, timeout=STREAM_TIMEOUT) as response:
            if EVENT_STREAM not in response.headers.get("content-type", ""):
                raise errors.unexpected(response)
            yield Frame("open", "")
            async for event in EventSource(response).aiter_sse():
                if event.data:  # a heartbeat comment comes through as an empty event
                    yield Frame(event.event, event.data, event.id)
