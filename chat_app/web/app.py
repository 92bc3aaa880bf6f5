"""Puts our routes and the guard around Reflex."""

from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from chat_app.settings import get_settings
from chat_app.web import exports, files, health, memory, reading, run_exports, uploads
from chat_app.web.gate import Gate
from chat_app.web.guard import Guard
from chat_app.web.headers import SecurityHeaders, content_policy
from chat_app.web.signin import forms, sso

# Paths here leave out the base path.
ROUTES: list[Route | Mount] = [
    *health.ROUTES,
    *forms.ROUTES,
    *sso.ROUTES,
    *files.ROUTES,
    *uploads.ROUTES,
    *exports.ROUTES,
    *memory.ROUTES,
    *reading.ROUTES,
    *run_exports.ROUTES,
]


def wrap(reflex: ASGIApp) -> ASGIApp:
    settings = get_settings()
    if settings.replay_file:
        app = Router([Route("/healthz", health.alive)], redirect_slashes=False, default=reflex)
    else:
        app = Gate(Router(ROUTES, redirect_slashes=False, default=reflex))
    return SecurityHeaders(_under(settings.base_path, Guard(app, settings)), content_policy())


def _under(base_path: str, app: ASGIApp) -> ASGIApp:
    """Takes paths with or without the base path, since some proxies strip it."""

    async def strip_base_path(scope: Scope, receive: Receive, send: Send) -> None:
        if f"{scope['path']}/".startswith(f"{base_path}/"):
            scope = {**scope, "path": scope["path"].removeprefix(base_path) or "/"}
        await app(scope, receive, send)

    return strip_base_path if base_path else app
