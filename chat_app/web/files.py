"""A thread's files: to look at, to download, and to edit."""

import asyncio
import mimetypes
import posixpath
from urllib.parse import quote

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError
from chat_app.backends.files import CHANGED, MAX_SAVED_BYTES, ONLY_UTF_8, Files, Head, sha256
from chat_app.backends.parts import required
from chat_app.render.files.paths import FileUrls, absolute, kind_of
from chat_app.render.files.text_files import UTF_8, decoded, written_like
from chat_app.settings import get_settings
from chat_app.views.panel.content import PREVIEW_BYTES
from chat_app.web.access import route
from chat_app.web.downloads import download
from chat_app.web.pages import framed, page_file

TOO_LARGE = "Only files of up to 2 MB can be edited."
MAX_REQUEST_BYTES = 3 * MAX_SAVED_BYTES  # JSON's escapes make a text longer
INERT = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
# Browsers show these with viewers of their own, which run nothing in our origin and do not work in a sandbox.
VIEWED = "frame-ancestors 'self'"


class Edit(msgspec.Struct):
    text: str
    sha256: str


async def file(request: Request, backend: Backend) -> Response:
    files, path = _named(request, backend)
    kind = kind_of(path)
    attach = "download" in request.query_params or kind == "binary"
    if kind == "page" and not attach:
        await files.head(path, 0)  # no token for a file that the caller cannot read
        return framed(request, files, FileUrls(get_settings().base_path, request.path_params["thread"]), path)
    is_viewed = kind in ("image", "pdf", "audio", "video")
    if is_viewed or kind == "svg":
        extension = posixpath.splitext(path)[1].lower()
        media_type = mimetypes.guess_type(f"file{extension}")[0] or f"{kind}/{extension[1:]}"
    else:  # never a script or a style sheet, which our own page's policy would trust
        media_type = "application/octet-stream" if attach else f"text/plain; charset={await _encoding(files, path)}"
    name = quote(posixpath.basename(path), safe="")
    headers = {
        "content-type": media_type,
        "content-disposition": f"{'attachment' if attach else 'inline'}; filename*=UTF-8''{name}",
        "content-security-policy": VIEWED if is_viewed else INERT,
    }
    return await download(request, files, path, headers)


async def read_text(request: Request, backend: Backend) -> Response:
    head, text = await _editable(*_named(request, backend))
    return JSONResponse({"text": text, "sha256": sha256(head.data)}, headers={"cache-control": "no-store"})


async def save_text(request: Request, backend: Backend) -> Response:
    """Over HTTP, since a file may be larger than a message on the socket."""
    files, path = _named(request, backend)
    edit = await _edit_in(request)
    head, _ = await _editable(files, path)
    if sha256(head.data) != edit.sha256:
        raise BackendError(CHANGED, 412)
    text = await asyncio.to_thread(written_like, head.data.decode(), edit.text)
    if len(data := text.encode()) > MAX_SAVED_BYTES:
        raise BackendError(TOO_LARGE, 413)
    await files.save(path, text, edit.sha256)
    return JSONResponse({"sha256": sha256(data)})


def _named(request: Request, backend: Backend) -> tuple[Files, str]:
    return required(backend.files)(request.path_params["thread"]), absolute(request.path_params["path"])


async def _editable(files: Files, path: str) -> tuple[Head, str]:
    head = await files.head(path, MAX_SAVED_BYTES)
    if not head.is_whole:
        raise BackendError(TOO_LARGE, 413)
    if not head.writable:
        raise BackendError("This file cannot be edited.", 403)
    read = await asyncio.to_thread(decoded, head.data)
    if not read or read.encoding != UTF_8:
        raise BackendError(ONLY_UTF_8, 415)
    return head, read.text


async def _encoding(files: Files, path: str) -> str:
    head = await files.head(path, PREVIEW_BYTES)
    read = await asyncio.to_thread(decoded, head.data, head.is_whole)
    return read.encoding.lower() if read else "utf-8"


async def _edit_in(request: Request) -> Edit:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise BackendError(TOO_LARGE, 413)
    try:
        return msgspec.json.decode(body, type=Edit)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BackendError("The edited text could not be read.", 400) from error


ROUTES: list[Route] = [
    route("/files/{thread}/{path:path}", file),
    route("/texts/{thread}/{path:path}", read_text),
    route("/texts/{thread}/{path:path}", save_text, "PUT"),
    Route("/pages/{token}/{path:path}", page_file),
]
