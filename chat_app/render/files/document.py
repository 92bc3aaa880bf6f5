"""What the file panel lists: a text's blocks, or diffs, as rows of a patched list."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from chat_app.fold.text import Text, added
from chat_app.render.markdown import CodeStream, MarkdownStream
from chat_app.render.patches import Op, diff

BLOCKS_PER_ROW = 6
# Only the last rows can change while a text grows.
OPEN_ROWS = 3
# A long text is rendered this many pages at a time, so that its start shows at once.
PAGES_PER_PASS = 16
DIFF_LINES_PER_ROW = 50
MAX_DIFF_LINES, MAX_DIFF_LINE_CHARS = 20_000, 4000
_DIFF_TAGS = {"+": "ins", "-": "del", "@": "small"}
_FRONT_MATTER = re.compile(r"\A---\n([\w-]+:.*?\n)---\n", re.DOTALL)

Stream = MarkdownStream | CodeStream


@dataclass(frozen=True)
class PanelRow:
    """Blocks, or with `path` the heading of a changed file."""

    key: str
    blocks: tuple[str, ...] = ()
    path: str = ""
    name: str = ""
    status: str = ""
    added: int = 0
    removed: int = 0
    note: str = ""


@dataclass(frozen=True)
class FileChange:
    path: str
    status: str
    added: int
    removed: int
    diff: str
    note: str = ""


class Document:
    """The rows that the browser holds. Showing a text that has grown costs only what was added."""

    def __init__(self) -> None:
        self.rows: list[PanelRow] = []
        self.is_behind = False
        self._stream: Stream | None = None
        self._fed: Text = ()
        self._finished = False
        self._rendered_rows = 0

    def show_text(self, text: Text, complete: bool, new_stream: Callable[[], Stream]) -> list[Op]:
        part = text[: len(self._fed) + PAGES_PER_PASS]
        more = added(self._fed, part)
        if self._stream and self._finished and more == "":
            return []
        if not self._stream or self._finished or more is None:
            part = text[:PAGES_PER_PASS]
            self._stream, self._rendered_rows, more = new_stream(), 0, "".join(part)
        self._stream.feed(more)
        self._fed, self.is_behind = part, len(part) < len(text)
        self._finished = complete and not self.is_behind
        if self._finished:
            self._stream.finish()
        blocks = self._stream.blocks
        first = 0 if self._finished else max(0, self._rendered_rows - OPEN_ROWS)
        starts = range(first * BLOCKS_PER_ROW, len(blocks), BLOCKS_PER_ROW)
        rows = [PanelRow(str(start), tuple(blocks[start : start + BLOCKS_PER_ROW])) for start in starts]
        self._rendered_rows = first + len(rows)
        # An older version's rows stay until they are reached, so that the reader keeps their place.
        return self._replace(first, rows + self.rows[self._rendered_rows :] if self.is_behind else rows)

    def show_rows(self, rows: Sequence[PanelRow]) -> list[Op]:
        self._stream, self._fed, self.is_behind = None, (), False
        return self._replace(0, rows)

    def block_source(self, number: int) -> str:
        return self._stream.source_of(number) if isinstance(self._stream, MarkdownStream) else ""

    def _replace(self, first: int, rows: Sequence[PanelRow]) -> list[Op]:
        ops = diff(self.rows[first:], rows, first)
        self.rows[first:] = rows
        return ops


def with_fenced_front_matter(text: Text) -> Text:
    """Markdown would read a file's YAML header as a rule and a heading."""
    return (_FRONT_MATTER.sub(r"````yaml\n\1````\n", text[0]), *text[1:]) if text else text


def diff_rows(key: str, lines: Sequence[str]) -> list[PanelRow]:
    lines = [*lines[:MAX_DIFF_LINES], "@@ …"] if len(lines) > MAX_DIFF_LINES else lines
    parts = (lines[start : start + DIFF_LINES_PER_ROW] for start in range(0, len(lines), DIFF_LINES_PER_ROW))
    blocks = (f'<pre class="diff">{"".join(map(_diff_line, part))}</pre>' for part in parts)
    return [PanelRow(f"{key}:{number}", (block,)) for number, block in enumerate(blocks)]


def change_rows(changes: Sequence[FileChange]) -> list[PanelRow]:
    rows: list[PanelRow] = []
    for number, each in enumerate(changes):
        name = each.path.removeprefix("/mnt/user-data/")
        rows.append(PanelRow(f"f{number}", (), each.path, name, each.status, each.added, each.removed, each.note))
        lines = each.diff.split("\n") if each.diff else []
        rows += diff_rows(f"f{number}", lines[2:] if each.diff.startswith("--- ") else lines)
    return rows


def _diff_line(line: str) -> str:
    tag = _DIFF_TAGS.get(line[:1], "span")
    return f"<{tag}>{escape(line[:MAX_DIFF_LINE_CHARS])}{'…' * (len(line) > MAX_DIFF_LINE_CHARS)}\n</{tag}>"
