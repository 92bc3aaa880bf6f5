"""A backend's file as a response, passed on piece by piece."""

import logging
from collections.abc import Mapping
from contextlib import AsyncExitStack

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from chat_app.backends.errors import BackendError
from chat_app.backends.files import Download, Files

logger = logging.getLogger(__name__)


async def download(request: Request, files: Files, path: str, headers: Mapping[str, str]) -> Response:
    """`headers` say what the file is. The backend's word on that is never passed on."""
    ranges = {name: request.headers[name] for name in ("range", "if-range") if name in request.headers}
    headers = {"cache-control": "private, no-cache", **headers}
    async with AsyncExitStack() as stack:
        file = await stack.enter_async_context(files.open(path, ranges))
        if (etag := file.headers.get("etag")) and etag == request.headers.get("if-none-match"):
            return Response(status_code=304, headers={**headers, "etag": etag})
        if request.method == "HEAD":
            return Response(status_code=file.status, headers={**file.headers, **headers})
        return _Relay(file, headers, stack.pop_all())


class _Relay(StreamingResponse):
    """Closes the backend's response however its own ends."""

    def __init__(self, file: Download, headers: Mapping[str, str], reader: AsyncExitStack) -> None:
        super().__init__(file.chunks, file.status, {**file.headers, **headers})
        self._reader = reader

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with self._reader:
                await super().__call__(scope, receive, send)
        except BackendError as error:
            # The body is left unfinished, which the browser shows as a failed download.
            logger.warning("A download broke off: %s", error)
