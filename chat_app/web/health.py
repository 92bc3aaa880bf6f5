"""What a balancer or an orchestrator asks."""

import asyncio
from collections.abc import Awaitable

import sqlalchemy as sa
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from chat_app.backends.errors import BackendError
from chat_app.services import get_services
from chat_app.storage.database import DatabaseError

READY_SECONDS = 3
NO_STORE = {"cache-control": "no-store"}


async def alive(request: Request) -> PlainTextResponse:
    return PlainTextResponse("ok", headers=NO_STORE)


async def ready(request: Request) -> PlainTextResponse:
    """A backend that goes down later does not count: all instances share it, and their pages explain it."""
    services = get_services()
    database, backend = await asyncio.gather(
        _works(services.database.run(lambda db: db.scalar(sa.select(1)))), _works(services.sign_in.find_method())
    )
    waiting = [name for name, works in (("the database", database), ("the backend", backend)) if not works]
    text = f"Waiting for {' and '.join(waiting)}." if waiting else "ready"
    return PlainTextResponse(text, 503 if waiting else 200, NO_STORE)


async def _works(check: Awaitable[object]) -> bool:
    try:
        await asyncio.wait_for(check, READY_SECONDS)
    except (BackendError, DatabaseError, TimeoutError):
        return False
    return True


ROUTES = [Route("/healthz", alive), Route("/readyz", ready)]
