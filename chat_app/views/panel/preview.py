"""Draws a file's content, in one of its modes, as facts for the page and patches for its list."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import quote

from chat_app.backends.files import Files
from chat_app.fold.text import PAGE, Text, joined
from chat_app.redaction import MASK
from chat_app.render.files.document import (
    Document,
    FileChange,
    PanelRow,
    change_rows,
    diff_rows,
    with_fenced_front_matter,
)
from chat_app.render.files.paths import FileUrls, kind_of, shown_file
from chat_app.render.files.sheet import read_sheet, sheet_html
from chat_app.render.files.writes import Write, diff_of
from chat_app.render.markdown import CodeStream, MarkdownStream
from chat_app.render.patches import Op
from chat_app.views.feed import Patch, PatchFeed
from chat_app.views.panel import grants
from chat_app.views.panel.choice import Mode
from chat_app.views.panel.content import CUT, Content

# A growing page is loaded whole each time, so the wait between loads grows with it.
PAGE_SECONDS, PAGE_CHARS_A_SECOND = 1.0, 50_000
FIRST_ROWS = "Only the start of this table is shown. Download it to see the rest."
NOT_A_TABLE = "This file cannot be read as a table. Its source may show why."
NO_CHANGES = "The backend has no changed files on record for this run."
NOT_EDITED = "This edit did not succeed, so the file does not hold it."
NO_DIFFERENCE = "This edit changes nothing."
ONLY_MASKED = "Any change that this edit makes is in text that is masked as a secret."
PARTLY_MASKED = "This edit may also change text that is masked as a secret."


@dataclass(frozen=True)
class Shown:
    body: str = "loading"  # or rows, page, image, pdf, audio, video, editor, nothing
    scope: str = ""  # a new one scrolls back to the top
    source: str = ""  # the address that the body loads
    modes: tuple[str, ...] = ()
    mode: str = ""
    note: str = ""
    size: str = ""
    version: str = ""
    growing: bool = False
    draft: bool = False
    stored: bool = False
    can_copy: bool = False
    can_edit: bool = False
    can_load_rest: bool = False
    loading: bool = False  # the end of a long text is still on its way
    allows_remote: bool = False


class Preview:
    def __init__(self, urls: FileUrls, wake: Callable[[], None]) -> None:
        self.shown = Shown()
        self.remote_page = ""  # the one page that the reader lets load from other sites
        self._urls = urls
        self._wake = wake
        self._document = Document()
        self._scope = ""
        self._ops: list[Op] = []
        self.feed = PatchFeed()
        self._drawn: object = None
        self._table_note = ""
        self._page: tuple[grants.Grant, str] | None = None
        self._token = ""
        self._next_page_at = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def take_patch(self) -> Patch:
        ops, self._ops = self._ops, []
        if self.feed.needs_reset and self.shown.body != "rows":
            return ()
        return self.feed.patch(self._scope, self._document.rows, ops)

    def reload_page(self) -> None:
        self._page = None

    def block_source(self, number: int) -> str:
        return self._document.block_source(number)

    def resolver(self, path: str) -> Callable[[str], str]:
        """For the links in the Markdown file at `path`."""
        return partial(self._urls.beside, shown_file(path))

    def clear(self, shown: Shown) -> None:
        self._begin("")
        self.shown = shown

    async def draw_changes(self, run_id: str, changes: list[FileChange]) -> None:
        self._begin(run_id)
        await self._list(changes, lambda: change_rows(changes))
        self.shown = Shown("rows", run_id) if changes else Shown("nothing", note=NO_CHANGES)

    async def draw_file(self, files: Files, path: str, content: Content, wanted: Mode, edit: Write | None) -> None:
        modes = _modes(path, content, edit)
        mode = wanted if wanted in modes or (wanted == "edit" and content.writable) else modes[0] if modes else ""
        self._begin(f"{mode}:{path}")
        shown = Shown(
            "rows",
            self._scope,
            modes=modes,
            mode=mode,
            note=content.note,
            size=content.size,
            version=content.version,
            growing=content.growing,
            draft=content.text is not None and not content.version,
            stored=bool(content.version),
            can_copy=bool(content.text) and not content.cut,
            can_edit=content.writable,
        )
        kind, text = kind_of(shown_file(path)), content.text or ()
        if mode == "edit":
            shown = replace(shown, body="editor", source=self._urls.text_url(path), note="")
        elif mode == "diff" and edit:
            await self._list((edit.call, edit.streaming), lambda: diff_rows("edit", diff_of(edit)))
            shown = replace(shown, note=_edit_note(edit))
        elif mode == "source":
            await self._text(text, content, lambda: CodeStream(shown_file(path)))
        elif not mode:
            shown = replace(shown, body="nothing")
        elif kind == "markdown":
            await self._text(with_fenced_front_matter(text), content, lambda: MarkdownStream(self.resolver(path)))
        elif kind == "table":
            await self._list(text, lambda: self._table_rows(content))
            shown = replace(shown, note=self._table_note or content.note)
        elif kind == "page" or shown.draft:
            grant = grants.Grant(files, path, text if shown.draft else None, path == self.remote_page)
            body, source = "page" if kind == "page" else "image", self._page_url(grant, content)
            shown = replace(shown, body=body, source=source, note="", allows_remote=grant.allows_remote)
        else:
            source = f"{self._urls.url(path)}?v={quote(content.version)}"
            shown = replace(shown, body="image" if kind == "svg" else kind, source=source, note="")
        self.shown = replace(
            shown, can_load_rest=shown.stored and shown.note == CUT, loading=shown.stored and self._document.is_behind
        )

    def _begin(self, scope: str) -> None:
        if scope != self._scope:
            grants.revoke(self._token)
            self._scope, self._document, self._ops = scope, Document(), []
            self.feed.needs_reset = True
            self._drawn = self._page = None
            self._next_page_at = 0

    async def _text(self, text: Text, content: Content, new_stream: Callable[[], CodeStream | MarkdownStream]) -> None:
        self._ops += await asyncio.to_thread(self._document.show_text, text, not content.growing, new_stream)
        if self._document.is_behind:
            self._wake()

    async def _list(self, subject: object, rows: Callable[[], list[PanelRow]]) -> None:
        if subject != self._drawn:
            self._drawn = subject
            self._ops += await asyncio.to_thread(lambda: self._document.show_rows(rows()))

    def _table_rows(self, content: Content) -> list[PanelRow]:
        text = joined(content.text or ())
        sheet = read_sheet(text.rpartition("\n")[0] if content.cut else text)
        if sheet:
            self._table_note = FIRST_ROWS if sheet.cut else ""
            return [PanelRow("sheet", (sheet_html(sheet),))]
        self._table_note = NOT_A_TABLE if text.strip() else ""
        return []

    def _page_url(self, grant: grants.Grant, content: Content) -> str:
        was = self._page
        if not was or (was[0].draft, was[0].allows_remote, was[1]) != (
            grant.draft,
            grant.allows_remote,
            content.version,
        ):
            wait = self._next_page_at - time.monotonic()
            if self._timer:
                self._timer.cancel()
            if content.growing and wait > 0:
                self._timer = asyncio.get_running_loop().call_later(wait, self._wake)
            else:
                grants.revoke(self._token)
                self._page, self._token = (grant, content.version), grants.issue(grant)
                chars = len(grant.draft or ()) * PAGE
                self._next_page_at = time.monotonic() + max(PAGE_SECONDS, chars / PAGE_CHARS_A_SECOND)
        return self._urls.page_url(self._token, grant.path)


def _edit_note(edit: Write) -> str:
    if edit.failed or edit.streaming:
        return NOT_EDITED if edit.failed else ""
    old, new = edit.replacement
    if MASK in old and MASK in new:
        return ONLY_MASKED if old == new else PARTLY_MASKED
    return NO_DIFFERENCE if old == new else ""


def _modes(path: str, content: Content, edit: Write | None) -> tuple[Mode, ...]:
    kind = kind_of(shown_file(path))
    if content.text is None:
        previews = kind in ("image", "pdf", "audio", "video", "page", "svg") and bool(content.version)
    else:
        # Half a drawing is no drawing, and half a table has no columns to line up.
        previews = kind != "text" and not content.rejected and not (content.growing and kind in ("svg", "table"))
    offered: dict[Mode, bool] = {"preview": previews, "source": content.text is not None, "diff": edit is not None}
    return tuple(mode for mode, is_offered in offered.items() if is_offered)
