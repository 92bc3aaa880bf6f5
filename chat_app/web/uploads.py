"""Uploads. A request's body is one file, which streams through to the backend."""

from dataclasses import asdict

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError
from chat_app.fold.messages import Attachment
from chat_app.render import units
from chat_app.render.files.paths import FileUrls
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.threads import uploads
from chat_app.web.access import route


async def limits(request: Request, backend: Backend) -> Response:
    stated = await uploads.limits(backend)
    words = {"file_size": units.size(stated.file_bytes), "total_size": units.size(stated.total_bytes)}
    return JSONResponse(asdict(stated) | words, headers={"cache-control": "no-store"})


async def upload(request: Request, backend: Backend) -> Response:
    thread_id, length = request.path_params["thread_id"], request.headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in request.headers:  # the server holds a body to its length
        raise BackendError("An upload must state its length.", 411)
    file = Attachment(request.query_params.get("name", ""), int(length))
    in_new_chat = "new" in request.query_params
    try:
        stored = await get_services().attachments.upload(backend, thread_id, file, request.stream(), in_new_chat)
    except ClientDisconnect:
        return Response(status_code=400)
    link = FileUrls(get_settings().base_path, thread_id).link(stored.path, stored.name, units.size(stored.size))
    return JSONResponse(asdict(link) | {"size": stored.size})


async def remove(request: Request, backend: Backend) -> Response:
    name = request.query_params.get("name", "")
    await get_services().attachments.remove(backend, request.path_params["thread_id"], name)
    return Response(status_code=204)


ROUTES: list[Route] = [
    route("/uploads/limits", limits),
    route("/uploads/{thread_id}", upload, "POST"),
    route("/uploads/{thread_id}", remove, "DELETE"),
]
