"""Puts our routes and the guard around Reflex."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from chat_app.settings import get_settings
from chat_app.web import exports, files, reading, run_exports, uploads
from chat_app.web.guard import Guard
from chat_app.web.headers import SecurityHeaders, content_policy


async def health(request: Request) -> PlainTextResponse:
    return PlainTextResponse("ok", headers={"cache-control": "no-store"})


# Paths here leave out the base path.
ROUTES: list[Route | Mount] = [
    Route("/healthz", health),
    *files.ROUTES,
    *uploads.ROUTES,
    *exports.ROUTES,
    *reading.ROUTES,
    *run_exports.ROUTES,
]


def wrap(reflex: ASGIApp) -> ASGIApp:
    settings = get_settings()
    router = Router(ROUTES, redirect_slashes=False, default=reflex)
    return SecurityHeaders(Guard(_under(settings.base_path, router), settings.public_url), content_policy())


def _under(base_path: str, app: ASGIApp) -> ASGIApp:
    """Takes paths with or without the base path, since some proxies strip it."""

    async def strip_base_path(scope: Scope, receive: Receive, send: Send) -> None:
        if f"{scope['path']}/".startswith(f"{base_path}/"):
            scope = {**scope, "path": scope["path"].removeprefix(base_path) or "/"}
        await app(scope, receive, send)

    return strip_base_path if base_path else app
