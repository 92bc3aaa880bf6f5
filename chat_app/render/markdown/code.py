"""Highlighted source code in bounded parts."""

from copy import copy

from .lexing import LexState, highlight_line
from .lines import BLOCK_SIZE, LineCutter, escape

# The browser lays out a whole part again when it grows, so parts after the first are short.
FIRST_PART_LINES = 80
PART_LINES = 8


class CodeLines:
    """The part of a listing that is still being written."""

    def __init__(self, language: str, most_lines: int, most_size: int = BLOCK_SIZE) -> None:
        self.html = ""
        self._language = language
        self._state = LexState()
        self._lines_left, self._size_left = most_lines, most_size
        self._mid_line = False

    @property
    def full(self) -> bool:
        return self._lines_left <= 0 or self._size_left <= 0

    def add(self, text: str, ended: bool) -> None:
        if self._mid_line:
            html = escape(text)
        else:
            html, self._state = highlight_line(self._language, text, self._state)
        self.html += html + "\n" * ended
        self._mid_line = not ended
        self._lines_left -= 1
        self._size_left -= len(text)

    def next_part(self) -> None:
        self.html, self._lines_left, self._size_left = "", PART_LINES, BLOCK_SIZE


class CodeStream:
    """A source file as it arrives. `blocks` is one list, updated in place."""

    def __init__(self, language_or_filename: str) -> None:
        self._cutter = LineCutter()
        self._lines = CodeLines(language_or_filename, PART_LINES)
        self._blocks: list[str] = []
        self._closed = 0
        self._stale = False

    def feed(self, text: str) -> None:
        self._take(self._cutter.feed(text))

    def finish(self) -> None:
        self._take(self._cutter.finish())

    @property
    def blocks(self) -> list[str]:
        if self._stale:
            self._stale = False
            lines = copy(self._lines)
            if self._cutter.rest:
                lines.add(self._cutter.rest, ended=False)
            if lines.html:
                self._show(lines)
        return self._blocks

    def _take(self, pieces: list[tuple[str, bool]]) -> None:
        self._stale = True
        for text, ended in pieces:
            self._lines.add(text, ended)
            if self._lines.full:
                self._show(self._lines)
                self._closed += 1
                self._lines.next_part()

    def _show(self, lines: CodeLines) -> None:
        block = [f'<pre class="listing"><code>{lines.html}</code></pre>']
        if self._blocks[self._closed :] != block:
            self._blocks[self._closed :] = block


def highlight(code: str, language_or_filename: str) -> list[str]:
    stream = CodeStream(language_or_filename)
    stream.feed(code)
    stream.finish()
    return stream.blocks
