"""The connections to the backend: a pool for requests, and another for the runs' streams, which are read in turns."""

from asyncio import gather, sleep
from collections.abc import AsyncIterator
from time import monotonic
from typing import cast

import httpx
from aiohttp import ClientError
from aiohttp.http import HttpProcessingError
from httpx_aiohttp import AiohttpTransport
from httpx_aiohttp.transport import AiohttpResponseStream

EVENT_STREAM = "text/event-stream"
# For all streams together. Each read becomes at most one frame of a tab, so load lowers the rate and builds no queue.
READS_PER_SECOND = 640
SHORTEST_WAIT_SECONDS = 0.005
# The adapter leaves the errors of a garbled answer as aiohttp raised them.
FAILURES = (httpx.HTTPError, ClientError, HttpProcessingError)


class RateLimit:
    """Spaces out whoever asks, first come first served."""

    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._next = 0.0

    async def wait(self) -> None:
        now = monotonic()
        turn = max(now, self._next)
        self._next = turn + self._interval
        if turn - now > SHORTEST_WAIT_SECONDS:
            await sleep(turn - now)


class _ReadInTurns(httpx.AsyncByteStream):
    def __init__(self, body: httpx.AsyncByteStream, limit: RateLimit) -> None:
        self._body, self._limit = body, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self._body:
            yield piece
            if len(piece) < AiohttpResponseStream.CHUNK_SIZE:  # or more has come already
                await self._limit.wait()

    async def aclose(self) -> None:
        await self._body.aclose()


class Transport(httpx.AsyncBaseTransport):
    """aiohttp hands over all that has arrived in one piece, at a third of the cost of httpx's own transport.

    Requests stay with httpx's, which tells one that was never sent from one whose answer was lost.
    """

    def __init__(self) -> None:
        tls = httpx.create_ssl_context()
        # Idle connections go before the usual 5 s of servers, so that a request never races their closing.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=10, keepalive_expiry=3)
        self._requests = httpx.AsyncHTTPTransport(tls, limits=limits)
        self._streams = AiohttpTransport(tls, limits=limits)
        self._limit = RateLimit(READS_PER_SECOND)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if request.headers.get("accept") != EVENT_STREAM:
            return await self._requests.handle_async_request(request)
        response = await self._streams.handle_async_request(request)
        response.stream = _ReadInTurns(cast(httpx.AsyncByteStream, response.stream), self._limit)
        return response

    async def aclose(self) -> None:
        await gather(self._requests.aclose(), self._streams.aclose())
