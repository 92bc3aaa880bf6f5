"""Files that the user attaches, on their way to the backend."""

import itertools
import posixpath
import re
import secrets
import uuid
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from urllib.parse import quote

import httpx

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError, NotFound
from chat_app.backends.langchain.reader import Json
from chat_app.fold.messages import Attachment
from chat_app.render import units
from chat_app.settings import get_settings

MAX_NAME_BYTES = 255
# The backend answers only once it has stored the file, and perhaps converted it.
TIMEOUT = httpx.Timeout(180, connect=5)

_UNSAFE = re.compile(r"[/\\\x00-\x1f\x7f]")
_arriving: set[tuple[str, str]] = set()  # the thread and name of each upload that the backend does not list yet


@dataclass(frozen=True)
class Limits:
    """For one message. Zero means that the backend states none."""

    files: int = 0
    file_bytes: int = 0
    total_bytes: int = 0

    def check(self, files: Sequence[Attachment]) -> None:
        total = 0
        for number, file in enumerate(files, 1):
            total += file.size
            if 0 < self.file_bytes < file.size:
                reason = f"{file.name}: The limit for one file is {units.size(self.file_bytes)}."
            elif 0 < self.files < number:
                reason = f"{file.name}: A message takes at most {self.files} files."
            elif 0 < self.total_bytes < total:
                reason = f"{file.name}: The limit for the files of one message is {units.size(self.total_bytes)}."
            else:
                continue
            raise BackendError(reason, 413)


async def limits(backend: Backend) -> Limits:
    """The backend's, and our own for one file where that is lower."""
    ours = get_settings().max_upload_bytes

    def read(raw: Json) -> Limits:
        file_bytes = min(ours, int(raw.get("max_file_size") or ours))
        return Limits(int(raw.get("max_files") or 0), file_bytes, int(raw.get("max_total_size") or 0))

    # They are the same for every thread, and a new chat has none yet.
    with suppress(NotFound):
        return await backend.http.read(read, "GET", f"{backend.prefix}/threads/{uuid.uuid4()}/uploads/limits")
    return Limits(file_bytes=ours)


@asynccontextmanager
async def reserved_name(backend: Backend, thread_id: str, wanted: str) -> AsyncIterator[str]:
    """A name that no other upload gets meanwhile. The backend would overwrite a file of the same name."""
    taken = _arriving_in(thread_id)  # one of these may arrive just after the listing is made
    taken |= await _stored_names(backend, thread_id) or set()
    name = free_name(wanted, taken | _arriving_in(thread_id))
    _arriving.add((thread_id, name))
    try:
        yield name
    finally:
        _arriving.discard((thread_id, name))


async def store(backend: Backend, thread_id: str, file: Attachment, chunks: AsyncIterator[bytes]) -> Attachment:
    """Passes the chunks on as they come."""
    # httpx builds a multipart body only from files that it can read without awaiting.
    boundary, quoted = secrets.token_hex(16), file.name.replace('"', '\\"')
    head = f'--{boundary}\r\nContent-Disposition: form-data; name="files"; filename="{quoted}"\r\n\r\n'.encode()
    tail = f"\r\n--{boundary}--\r\n".encode()

    async def body() -> AsyncIterator[bytes]:
        yield head
        async for chunk in chunks:
            yield chunk
        yield tail

    headers = {
        "Content-Type": f"multipart/form-data; boundary={boundary}",
        "Content-Length": str(len(head) + file.size + len(tail)),
    }
    path = f"{await backend.thread_path(thread_id)}/uploads"
    return await backend.http.read(_stored, "POST", path, content=body(), headers=headers, timeout=TIMEOUT)


async def check_stored(backend: Backend, thread_id: str, files: Sequence[Attachment]) -> None:
    """A draft's file may have expired, or been removed in a copy of its tab."""
    try:
        stored = await _stored_names(backend, thread_id)
    except NotFound:  # the thread that carried our mark went with its last file
        stored = set()
    if stored is not None and (gone := next((file for file in files if file.name not in stored), None)):
        raise BackendError(f"{gone.name}: This file is no longer on the server. Remove it and attach it again.", 410)


async def remove(backend: Backend, thread_id: str, name: str) -> None:
    if name != free_name(name, ()):
        raise NotFound("There is no such file.", 404)
    await backend.http.send("DELETE", f"{await backend.thread_path(thread_id)}/uploads/{quote(name, safe='')}")


def free_name(wanted: str, taken: Collection[str]) -> str:
    """As close to `wanted` as a file system allows. Some of them ignore case."""
    safe = _UNSAFE.sub("_", wanted)
    stem, extension = posixpath.splitext(safe if safe.strip(". ") else "file")
    if len(extension.encode()) > MAX_NAME_BYTES // 2:
        stem, extension = safe, ""

    def numbered(number: int) -> str:
        ending = f" ({number}){extension}" if number > 1 else extension
        return stem.encode()[: MAX_NAME_BYTES - len(ending.encode())].decode(errors="ignore") + ending

    folded = {name.casefold() for name in taken}
    return next(name for name in map(numbered, itertools.count(1)) if name.casefold() not in folded)


def _arriving_in(thread_id: str) -> set[str]:
    return {name for thread, name in _arriving if thread == thread_id}


async def _stored_names(backend: Backend, thread_id: str) -> set[str] | None:
    """None if the backend does not tell."""
    path = f"{await backend.thread_path(thread_id)}/uploads/list"
    with suppress(NotFound):
        return await backend.http.read(_names, "GET", path)
    return None


def _names(raw: Json) -> set[str]:
    return {str(each["filename"]) for each in raw["files"]}


def _stored(raw: Json) -> Attachment:
    if not raw["files"]:
        raise BackendError("The backend would not store a file of this name.")
    file = raw["files"][0]
    return Attachment(str(file["filename"]), int(file["size"]), str(file["virtual_path"]))
