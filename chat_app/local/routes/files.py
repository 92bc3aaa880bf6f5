"""Artifacts and uploads."""

import asyncio
import mimetypes
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from ..backend import Backend
from ..bodies import SaveFile
from ..folder import MAX_TEXT_BYTES, OUTPUTS, UPLOADS, Folder, normalize, sha256
from ..wire import Json, Refusal
from .common import THREAD, Routes, body

MAX_FILES = 10
MAX_FILE_BYTES = 50 * 1024 * 1024
MAX_UPLOAD_BYTES = 100 * 1024 * 1024
SCRIPTABLE_TYPES = ("text/html", "application/xhtml+xml", "image/svg+xml")

routes = Routes()


@routes.on("GET", THREAD + "/artifacts/{path:path}")
async def download(backend: Backend, request: Request, thread_id: str, path: str) -> Response:
    file = await asyncio.to_thread(backend.folder(thread_id).file, f"/{path}")
    media_type, compression = mimetypes.guess_type(file.name)
    attach = media_type in SCRIPTABLE_TYPES or request.query_params.get("download") == "true"
    return FileResponse(
        file,
        headers={"X-Content-Type-Options": "nosniff"} | await asyncio.to_thread(_content_etag, file),
        media_type="application/octet-stream" if compression else media_type or "text/plain",
        filename=file.name,
        content_disposition_type="attachment" if attach else "inline",
    )


@routes.on("PUT", THREAD + "/artifacts/{path:path}")
async def save(backend: Backend, request: Request, thread_id: str, path: str) -> Json:
    edit = await body(request, SaveFile)
    with backend.exclusive(thread_id):
        return await asyncio.to_thread(_save, backend.folder(thread_id), normalize(f"/{path}"), edit)


@routes.on("GET", THREAD + "/uploads/limits")
async def limits(backend: Backend, request: Request, thread_id: str) -> Json:
    return {"max_files": MAX_FILES, "max_file_size": MAX_FILE_BYTES, "max_total_size": MAX_UPLOAD_BYTES}


@routes.on("POST", THREAD + "/uploads")
async def upload(backend: Backend, request: Request, thread_id: str) -> Json:
    async with request.form() as form:
        uploads = [part for part in form.getlist("files") if isinstance(part, UploadFile)]
        _check_limits(uploads)
        saved = await asyncio.to_thread(_store_uploads, backend.folder(thread_id), uploads)
    files = [_describe_upload(thread_id, name, size) for name, size in saved.items()]
    return {"success": True, "files": files, "message": f"Uploaded {len(files)} file(s)", "skipped_files": []}


@routes.on("GET", THREAD + "/uploads/list")
async def list_uploads(backend: Backend, request: Request, thread_id: str) -> Json:
    def scan() -> list[Json]:
        entries = backend.folder(thread_id).entries(UPLOADS)
        return [_describe_upload(thread_id, file.name, file.stat().st_size) for file in entries if file.is_file()]

    files = await asyncio.to_thread(scan)
    return {"files": files, "count": len(files)}


@routes.on("DELETE", THREAD + "/uploads/{filename}")
async def delete_upload(backend: Backend, request: Request, thread_id: str, filename: str) -> Json:
    await asyncio.to_thread(lambda: backend.folder(thread_id).file(f"{UPLOADS}/{filename}").unlink())
    return {"success": True, "message": f"Deleted {filename}"}


def _content_etag(file: Path) -> dict[str, str]:
    """A file small enough to edit is tagged with the hash that saving it expects."""
    return {"ETag": f'"{sha256(file.read_bytes())}"'} if file.stat().st_size <= MAX_TEXT_BYTES else {}


def _save(folder: Folder, path: str, edit: SaveFile) -> Json:
    if not path.startswith(f"{OUTPUTS}/"):
        raise Refusal(400, f"Only files in {OUTPUTS} can be edited")
    try:
        current = folder.read_text(path)
    except UnicodeDecodeError:
        raise Refusal(415, f"{path} is not UTF-8 text") from None
    if sha256(current.encode()) != edit.expected_sha256:
        raise Refusal(412, f"{path} has changed since it was opened")
    folder.write_text(path, edit.content)
    content = edit.content.encode()
    return {"path": path, "sha256": sha256(content), "size": len(content)}


def _check_limits(uploads: list[UploadFile]) -> None:
    if not uploads:
        raise Refusal(400, "No files provided")
    if len(uploads) > MAX_FILES:
        raise Refusal(413, f"Too many files: maximum is {MAX_FILES}")
    for part in uploads:
        if (part.size or 0) > MAX_FILE_BYTES:
            raise Refusal(413, f"{part.filename} is larger than {MAX_FILE_BYTES >> 20} MiB")
    if sum(part.size or 0 for part in uploads) > MAX_UPLOAD_BYTES:
        raise Refusal(413, f"The files are larger than {MAX_UPLOAD_BYTES >> 20} MiB together")


def _store_uploads(folder: Folder, uploads: list[UploadFile]) -> dict[str, int]:
    """Save all or, if a name is refused, none. Returns the sizes by name."""
    named: dict[str, UploadFile] = {}
    for part in uploads:
        given = PurePosixPath((part.filename or "").replace("\\", "/"))
        if given.name in ("", ".."):
            raise Refusal(400, f"{part.filename!r} is not a file name")
        candidates = [given.name, *(f"{given.stem}_{n}{given.suffix}" for n in range(1, MAX_FILES))]
        name = next(name for name in candidates if name not in named)
        folder.locate(f"{UPLOADS}/{name}")
        named[name] = part
    for name, part in named.items():
        folder.save(f"{UPLOADS}/{name}", part.file)
    return {name: part.size or 0 for name, part in named.items()}


def _describe_upload(thread_id: str, name: str, size: int) -> Json:
    path = f"{UPLOADS}/{name}"
    url = f"{THREAD.format(thread_id=thread_id)}/artifacts{quote(path)}"
    return {"filename": name, "size": size, "path": path, "virtual_path": path, "artifact_url": url}
