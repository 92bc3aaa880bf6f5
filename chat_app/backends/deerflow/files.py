"""A thread's files, from the backend's artifact routes or from the thread's state."""

import asyncio
import base64
import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from urllib.parse import quote

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError, Conflict, NotFound
from chat_app.backends.langchain.reader import Json
from chat_app.render.files.document import FileChange
from chat_app.render.files.paths import OUTPUTS, UPLOADS, absolute

MAX_SAVED_BYTES = 2 * 1024 * 1024  # the backend's limit
MISSING = "This file does not exist, or not yet."
CHANGED = "This file has changed since you began to edit it."
ONLY_UTF_8 = "This file cannot be edited here, since the backend saves only UTF-8."
NO_DIFF = {
    "binary": "This is not a text file.",
    "large": "This file is too large to compare.",
    "sensitive": "The backend hides this file's content, since it may hold secrets.",
    "truncated": "The backend kept no more differences for this run.",
    "symlink": "This is a link to another file.",
}
_PASSED_ON = ("content-length", "content-range", "accept-ranges", "etag", "last-modified")
_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")

_supports: dict[type[Backend], frozenset[str]] = {}


@dataclass(frozen=True)
class Download:
    status: int
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]


@dataclass(frozen=True)
class Head:
    """The start of a file. `version` changes when the file does."""

    data: bytes
    size: int
    version: str
    writable: bool

    @property
    def is_whole(self) -> bool:
        return len(self.data) == self.size


class Files(ABC):
    def __init__(self, backend: Backend, thread_id: str, can_save: bool = False) -> None:
        self._backend = backend
        self._thread_id = thread_id
        self._can_save = can_save

    @abstractmethod
    def open(self, path: str, ranges: Mapping[str, str]) -> AbstractAsyncContextManager[Download]:
        """`ranges` holds the request's `range` and `if-range` headers, if it has any."""

    async def save(self, path: str, text: str, replaces_sha256: str) -> None:
        raise BackendError("This backend's files cannot be edited.", 405)

    async def head(self, path: str, limit: int) -> Head:
        data = bytearray()
        async with self.open(path, {}) as download:
            async for chunk in download.chunks:
                data += chunk
                if len(data) > limit:
                    break
        size = max(len(data), int(download.headers.get("content-length", 0)))
        start = bytes(data[:limit])
        version = download.headers.get("etag", "").strip('"') or f"{size}-{await asyncio.to_thread(sha256, start)}"
        writable = self._can_save and path.startswith(f"{OUTPUTS}/") and size <= MAX_SAVED_BYTES
        return Head(start, size, version, writable)


class ArtifactFiles(Files):
    @asynccontextmanager
    async def open(self, path: str, ranges: Mapping[str, str]) -> AsyncIterator[Download]:
        address, headers = await self._address(path), {**ranges, "accept-encoding": "identity"}
        try:
            # Unless it is asked for a download, DeerFlow 2.0 reads a text as UTF-8 and changes its line ends.
            async with self._backend.http.open("GET", f"{address}?download=true", headers=headers) as response:
                passed = {name: response.headers[name] for name in _PASSED_ON if name in response.headers}
                yield Download(response.status_code, passed, response.aiter_bytes())
        except NotFound as error:
            raise NotFound(MISSING, 404) from error

    async def save(self, path: str, text: str, replaces_sha256: str) -> None:
        body = {"content": text, "expected_sha256": replaces_sha256}
        try:
            await self._backend.http.send("PUT", await self._address(path), json=body)
        except Conflict as error:
            raise Conflict("The agent is working. Save when the run has ended.", 409) from error

    async def _address(self, path: str) -> str:
        # With its `..` resolved, a path cannot climb out to another of the backend's routes.
        return f"{await self._backend.thread_path(self._thread_id)}/artifacts{quote(absolute(path))}"


class StateFiles(Files):
    """As deepagents keeps them. The backend can only send the whole state, so these do pass through memory."""

    @asynccontextmanager
    async def open(self, path: str, ranges: Mapping[str, str]) -> AsyncIterator[Download]:
        address = f"{await self._backend.thread_path(self._thread_id)}/state"
        data, version = await self._backend.http.read(lambda raw: _state_file(raw, path), "GET", address)
        status, headers = 200, {"accept-ranges": "bytes", "etag": f'"{version}"'}
        asked = _RANGE.fullmatch(ranges.get("range", ""))
        if asked and any(asked.groups()) and ranges.get("if-range", headers["etag"]) == headers["etag"]:
            start = int(asked[1]) if asked[1] else max(0, len(data) - int(asked[2]))
            end = min(len(data), int(asked[2]) + 1) if all(asked.groups()) else len(data)
            if start >= end:
                raise BackendError("The file has no such range.", 416)
            status, headers["content-range"], data = 206, f"bytes {start}-{end - 1}/{len(data)}", data[start:end]
        yield Download(status, headers | {"content-length": str(len(data))}, _at_once(data))


async def supports_of(backend: Backend) -> frozenset[str]:
    # Asked once, since a page or a video makes many requests.
    if type(backend) not in _supports:
        _supports[type(backend)] = (await backend.profile()).supports
    return _supports[type(backend)]


async def files_of(backend: Backend, thread_id: str) -> Files:
    supports = await supports_of(backend)
    return (StateFiles if "state_files" in supports else ArtifactFiles)(backend, thread_id, "save_file" in supports)


async def uploads_of(backend: Backend, thread_id: str) -> list[str]:
    path = f"{await backend.thread_path(thread_id)}/uploads/list"
    return await backend.http.read(lambda raw: [f"{UPLOADS}/{each['filename']}" for each in raw["files"]], "GET", path)


async def changes_of(backend: Backend, thread_id: str, run_id: str, diffs: bool = True) -> list[FileChange]:
    path = f"{await backend.run_path(thread_id, run_id)}/workspace-changes"
    query = {"include_diff": diffs}
    return await backend.http.read(lambda raw: [_change(each) for each in raw["files"]], "GET", path, params=query)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _state_file(state: Json, path: str) -> tuple[bytes, str]:
    files = {absolute(name): file for name, file in ((state["values"] or {}).get("files") or {}).items()}
    # An answer's relative paths are taken to be in the outputs folder, which here is the root.
    match files.get(path) or files.get(path.removeprefix(OUTPUTS)):
        case {"content": str(content), "encoding": "base64"}:
            data = base64.b64decode(content)
        case {"content": str(content)} | str(content):
            data = content.encode()
        case {"content": list(lines)}:
            data = "\n".join(lines).encode()
        case _:
            raise NotFound(MISSING, 404)
    return data, sha256(data)


async def _at_once(data: bytes) -> AsyncIterator[bytes]:
    yield data


def _change(raw: Json) -> FileChange:
    reason = raw.get("diff_unavailable_reason") or ("truncated" if raw.get("diff_truncated") else "")
    return FileChange(
        path=str(raw["path"]),
        status=raw["status"] if raw["status"] in ("modified", "deleted") else "created",
        added=int(raw.get("additions") or 0),
        removed=int(raw.get("deletions") or 0),
        diff=str(raw.get("diff") or ""),
        note=NO_DIFF.get(reason, ""),
    )
