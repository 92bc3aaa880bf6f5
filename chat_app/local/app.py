"""The ASGI application: the routes behind a key check and a size limit."""

import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .agent.graph import Agent
from .backend import Backend
from .routes import about, files, runs, threads
from .routes.common import reply
from .wire import Refusal

MAX_JSON_BYTES = 32 * 1024 * 1024
MAX_FORM_BYTES = files.MAX_UPLOAD_BYTES + 1024 * 1024


def create_app(agent: Agent, data_dir: Path, api_key: str, *, replay_window: int = 256) -> Starlette:
    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[dict[str, Backend]]:
        async with Backend.open(agent, data_dir, replay_window) as backend:
            yield {"backend": backend}

    return Starlette(
        routes=[*about.routes, *threads.routes, *runs.routes, *files.routes],
        middleware=[Middleware(_guarded, api_key=api_key.encode())],
        exception_handlers=dict.fromkeys((Refusal, HTTPException, ValidationError), _refuse),
        lifespan=lifespan,
    )


def _guarded(app: ASGIApp, api_key: bytes) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await app(scope, receive, send)
        headers = Headers(scope=scope)
        if not hmac.compare_digest(headers.get("X-Api-Key", "").encode("latin-1"), api_key):
            detail = {"code": "not_authenticated", "message": "The X-Api-Key header is missing or wrong"}
            return await reply({"detail": detail}, 401)(scope, receive, send)

        limit = MAX_FORM_BYTES if scope["path"].endswith("/uploads") else MAX_JSON_BYTES
        declared, received = int(headers.get("Content-Length", 0)), 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if max(declared, received) > limit:
                raise Refusal(413, f"The request is larger than {limit >> 20} MiB")
            return message

        return await app(scope, limited, send)

    return guard


async def _refuse(_request: Request, error: Any) -> Response:
    if isinstance(error, ValidationError):
        return reply({"detail": error.errors(include_url=False, include_context=False, include_input=False)}, 422)
    if isinstance(error, HTTPException):
        return reply({"detail": error.detail}, error.status_code)
    return reply({"detail": str(error)}, error.status)
