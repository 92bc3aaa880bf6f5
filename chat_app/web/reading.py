"""A whole thread as a page to read or print."""

import asyncio

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from chat_app.backends.base import Backend
from chat_app.render.export.reading import reading_page
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.turns import RenderOptions
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.threads.whole import load_whole
from chat_app.web.access import route
from chat_app.web.language import language_of
from chat_app.web.theme import theme_of

POLICY = (
    "default-src 'none'; style-src 'self' 'unsafe-inline'; img-src 'self' data:;"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


async def read(request: Request, backend: Backend) -> Response:
    thread = await load_whole(get_services().hub, backend, request.path_params["thread_id"])
    options = RenderOptions(FileUrls(get_settings().base_path, thread.id), show_details=False)
    page = await asyncio.to_thread(
        reading_page, thread.title, thread.turns, options, language_of(request), theme_of(request)
    )
    return HTMLResponse(page, headers={"content-security-policy": POLICY, "cache-control": "no-store"})


ROUTES: list[Route] = [route("/read/{thread_id}", read)]
