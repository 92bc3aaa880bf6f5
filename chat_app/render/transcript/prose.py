"""One growing text as Markdown blocks, and those blocks as rows. Only what was added is rendered."""

from collections.abc import Iterator

from chat_app.fold.text import Text, added
from chat_app.render.files.paths import FileUrls
from chat_app.render.markdown import MarkdownStream
from chat_app.render.markdown.links import site_of
from chat_app.render.rows import Link, TextRow

BLOCKS_PER_ROW = 8
# A longer block ends its row, since the browser paints all of a row in which anything changes.
LONG_BLOCK_CHARS = 16_000


class Prose:
    def __init__(self, urls: FileUrls) -> None:
        self.text: Text = ()
        self.blocks: list[str] = []
        self.sources: tuple[Link, ...] = ()
        self._urls = urls
        self._stream: MarkdownStream | None = None
        self._rows: list[TextRow] = []

    def update(self, text: Text, complete: bool) -> "Prose":
        more = added(self.text, text)
        if more == "" and not (complete and self._stream):
            return self
        if more is None or not self._stream:
            self._stream, more = MarkdownStream(self._urls.resolve), "".join(text)
        stream, self.text = self._stream, text
        stream.feed(more)
        if complete:
            stream.finish()
            self.sources = tuple(Link(each.title, each.url, site_of(each.url), each.count) for each in stream.sources)
            self._stream = None
        self.blocks = stream.blocks  # the stream's own list, which it updates in place
        return self

    def rows(self, key: str, kind: str, quiet: bool = False) -> list[TextRow]:
        """An unchanged row is the same object as before, which is how the diff passes over it."""
        rows = []
        for number, blocks in enumerate(_by_row(self.blocks)):
            old = self._rows[number] if number < len(self._rows) else None
            unchanged = old and old.blocks == blocks and old.kind == kind
            rows.append(old if unchanged else TextRow(f"{key}:{number}", "text", kind, blocks, quiet))
        self._rows = rows
        return rows

    def source_of(self, block: int) -> str:
        stream = MarkdownStream(self._urls.resolve)
        stream.feed("".join(self.text))
        stream.finish()
        return stream.source_of(block)


def _by_row(blocks: list[str]) -> Iterator[tuple[str, ...]]:
    start = 0
    while row := tuple(blocks[start : start + BLOCKS_PER_ROW]):
        if max(map(len, row)) > LONG_BLOCK_CHARS:
            row = row[: next(count for count, each in enumerate(row, 1) if len(each) > LONG_BLOCK_CHARS)]
        start += len(row)
        yield row
