"""A thread as a file."""

import asyncio
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from chat_app.backends.base import Backend
from chat_app.render.export.document import as_json, as_markdown, file_stem
from chat_app.services import get_services
from chat_app.threads.whole import load_whole
from chat_app.web.access import route
from chat_app.web.language import language_of


async def markdown(request: Request, backend: Backend) -> Response:
    thread = await load_whole(get_services().hub, backend, request.path_params["thread"])
    text = await asyncio.to_thread(as_markdown, thread.title, thread.turns, language_of(request))
    return _download(text, "text/markdown", f"{file_stem(thread.title)}.md")


async def json(request: Request, backend: Backend) -> Response:
    thread = await load_whole(get_services().hub, backend, request.path_params["thread"])
    data = await asyncio.to_thread(as_json, thread.id, thread.title, thread.turns)
    return _download(data, "application/json", f"{file_stem(thread.title)}.json")


def _download(content: str | bytes, media_type: str, name: str) -> Response:
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name)}", "cache-control": "no-store"}
    return Response(content, media_type=media_type, headers=headers)


ROUTES: list[Route] = [route("/export/{thread}.md", markdown), route("/export/{thread}.json", json)]
