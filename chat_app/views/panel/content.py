"""What the panel knows of a file: a draft from the agent's calls, or the stored file."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from chat_app.backends.errors import BackendError, NotFound
from chat_app.backends.files import ONLY_UTF_8, Files, Head
from chat_app.fold.text import PAGE, Text, paged
from chat_app.render import units
from chat_app.render.files.paths import TEXT_KINDS, Kind, kind_of, shown_file
from chat_app.render.files.text_files import UTF_8, decoded
from chat_app.render.files.writes import Write, text_after

T = TypeVar("T")

PREVIEW_BYTES, WHOLE_BYTES = 1024 * 1024, 10 * 1024 * 1024
CUT = "Only the start of this file is shown."
TOO_LONG = "Only the start of this file is shown, since it is larger than 10 MB. Download it to see the rest."
NOT_TEXT = "This file is not text, so it cannot be shown. You can still download it."
NO_PREVIEW = "There is no preview for this kind of file."
EMPTY = "This file is empty."
NOT_WRITTEN = "This write did not succeed, so the file does not hold this text."


@dataclass(frozen=True)
class Content:
    text: Text | None = None
    note: str = ""
    growing: bool = False
    cut: bool = False
    rejected: bool = False
    # Only a stored file has these.
    version: str = ""
    size: str = ""
    writable: bool = False


def draft_of(write: Write) -> Content | None:
    """None where the stored file is the better account."""
    if kind_of(write.path) not in TEXT_KINDS:
        return None
    rejected = write.failed and not write.is_edit
    text = write.content if rejected else text_after(write)
    if text is None and write.pending and write.appends:
        text = write.content
    if text is None:
        return None
    pages = PREVIEW_BYTES // PAGE
    cut = len(text) > pages
    note = NOT_WRITTEN if rejected else CUT if cut else ""
    return Content(text[:pages], note, write.streaming and not write.is_edit, cut, rejected)


async def stored(files: Files, path: str, in_full: bool) -> Content:
    content = await _read(files, path, in_full)
    if shown_file(path) != path:
        with suppress(NotFound):  # the archive has no such file, or the backend cannot look into it
            inner = await _read(files, shown_file(path), in_full)
            return replace(inner, version=content.version, size=content.size, writable=False)
    return content


async def _read(files: Files, path: str, in_full: bool) -> Content:
    limit = 0 if kind_of(path) not in TEXT_KINDS else WHOLE_BYTES if in_full else PREVIEW_BYTES
    return await asyncio.to_thread(_content_of, await files.head(path, limit), kind_of(path))


def _content_of(head: Head, kind: Kind) -> Content:
    size = units.size(head.size)
    read = decoded(head.data, head.is_whole) if kind in TEXT_KINDS else None
    if read is None:
        note = NOT_TEXT if kind in TEXT_KINDS else NO_PREVIEW if kind == "binary" else ""
        return Content(note=note, version=head.version, size=size)
    note = TOO_LONG if head.size > WHOLE_BYTES else CUT if not head.is_whole else "" if read.text else EMPTY
    content = Content(paged(read.text), note, cut=not head.is_whole, version=head.version, size=size)
    if read.encoding == UTF_8:
        return replace(content, writable=head.writable)
    return replace(content, size=f"{size} · {read.encoding}", note=note or ONLY_UTF_8 * head.writable)


class Fetched(Generic[T]):
    """The latest answer to a request that runs in the background, so that a slow backend never holds the panel up."""

    def __init__(self, on_answer: Callable[[], None]) -> None:
        self._on_answer = on_answer
        self._asked: tuple[str, Hashable] | None = None
        self._answer: T | BackendError | None = None
        self._task: asyncio.Task[None] | None = None

    def get(self, subject: str, occasion: Hashable, fetch: Callable[[], Awaitable[T]]) -> T | BackendError | None:
        """A new `occasion` asks again, and the old answer stands meanwhile."""
        if self._asked != (subject, occasion):
            answer = self._answer if self._asked and self._asked[0] == subject else None
            self.forget()
            self._asked, self._answer = (subject, occasion), answer
            self._task = asyncio.create_task(self._ask(fetch))
        return self._answer

    def forget(self) -> None:
        if self._task:
            self._task.cancel()
        self._asked = self._answer = self._task = None

    async def _ask(self, fetch: Callable[[], Awaitable[T]]) -> None:
        try:
            self._answer = await fetch()
        except BackendError as error:
            self._answer = error
        self._on_answer()
