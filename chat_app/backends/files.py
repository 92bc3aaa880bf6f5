"""A thread's files, wherever the backend keeps them."""

import asyncio
import hashlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from chat_app.backends.errors import BackendError

MAX_SAVED_BYTES = 2 * 1024 * 1024  # the backend's limit
MISSING = "This file does not exist, or not yet."
CHANGED = "This file has changed since you began to edit it."
ONLY_UTF_8 = "This file cannot be edited here, since the backend saves only UTF-8."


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
    @abstractmethod
    def open(self, path: str, ranges: Mapping[str, str]) -> AbstractAsyncContextManager[Download]:
        """`ranges` holds the request's `range` and `if-range` headers, if it has any."""

    def can_save(self, path: str) -> bool:
        return False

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
        return Head(start, size, version, self.can_save(path) and size <= MAX_SAVED_BYTES)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
