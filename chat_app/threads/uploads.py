"""The names and limits of uploads."""

import itertools
import posixpath
import re
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError, NotFound
from chat_app.backends.parts import Limits, required
from chat_app.fold.messages import Attachment
from chat_app.settings import get_settings

MAX_NAME_BYTES = 255

_UNSAFE = re.compile(r"[/\\\x00-\x1f\x7f]")


class Reservations:
    """The names of the uploads that the backend does not list yet."""

    def __init__(self) -> None:
        self._arriving: set[tuple[str, str]] = set()

    @asynccontextmanager
    async def name(self, backend: Backend, thread_id: str, wanted: str) -> AsyncIterator[str]:
        """One that no other upload gets meanwhile."""
        taken = self._arriving_in(thread_id)  # one of these may arrive just after the listing is made
        taken |= await required(backend.uploads).names(thread_id) or set()
        name = free_name(wanted, taken | self._arriving_in(thread_id))
        self._arriving.add((thread_id, name))
        try:
            yield name
        finally:
            self._arriving.discard((thread_id, name))

    def _arriving_in(self, thread_id: str) -> set[str]:
        return {name for thread, name in self._arriving if thread == thread_id}


async def limits(backend: Backend) -> Limits:
    """The backend's, and our own for one file where that is lower."""
    stated, ours = await required(backend.uploads).limits(), get_settings().max_upload_bytes
    return replace(stated, file_bytes=min(ours, stated.file_bytes or ours))


async def check_stored(backend: Backend, thread_id: str, files: Sequence[Attachment]) -> None:
    """A draft's file may have expired, or been removed in a copy of its tab."""
    try:
        stored = await required(backend.uploads).names(thread_id)
    except NotFound:  # the thread that carried our mark went with its last file
        stored = set()
    if stored is not None and (gone := next((file for file in files if file.name not in stored), None)):
        raise BackendError(f"{gone.name}: This file is no longer on the server. Remove it and attach it again.", 410)


async def remove(backend: Backend, thread_id: str, name: str) -> None:
    if name != free_name(name, ()):
        raise NotFound("There is no such file.", 404)
    await required(backend.uploads).remove(thread_id, name)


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
