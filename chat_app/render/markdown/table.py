"""Pipe tables, row by row."""

import re
from zlib import crc32

from .layout import Path
from .leaves import MORE, Leaf, Page, bar
from .lines import BLOCK_SIZE

MOST_COLUMNS = 64
LONGEST_ROW = 4 * BLOCK_SIZE
_PIPE = re.compile(r"(?<!\\)\|")
_RULE_CELL = re.compile(r":?-+:?")
_TARGET = re.compile(r"\]\([^()]*\)")
_ALIGNMENTS = {(False, True): ' class="right"', (True, True): ' class="center"'}


def split_row(row: str) -> list[str]:
    cells = _PIPE.split(row.strip())
    cells = cells[not cells[0] : len(cells) - (not cells[-1])]
    return [cell.strip().replace("\\|", "|") for cell in cells]


def alignments(header: str, rule: str) -> tuple[str, ...] | None:
    """An attribute for each column, if the two lines start a table."""
    if rule[0] not in "|:-" or "|" not in header or rule.startswith("- "):
        return None
    cells = split_row(rule)
    if not 0 < len(cells) <= MOST_COLUMNS or len(cells) != len(split_row(header)):
        return None
    if not all(map(_RULE_CELL.fullmatch, cells)):
        return None
    return tuple(_ALIGNMENTS.get((cell[0] == ":", cell[-1] == ":"), "") for cell in cells)


class Table(Leaf):
    def __init__(self, path: Path, number: int, aligned: tuple[str, ...]) -> None:
        super().__init__(path)
        self._number, self._aligned = number, aligned
        self._head = self._body = self._row = self._source = self._frame = ""
        self._size = 0

    def add(self, page: Page, text: str, ended: bool) -> None:
        if self._size >= BLOCK_SIZE and self._body:
            self._write(page, more=True)
        page.notes.keep_source(self._number, text + "\n" * ended)
        self._row += text
        if ended or len(self._row) > LONGEST_ROW:
            self._end_row(page, growing=False)

    def show(self, page: Page) -> None:
        if self._row:
            self._end_row(page, growing=True)
        self.close(page)

    def close(self, page: Page) -> None:
        self._write(page, more=False)

    def _end_row(self, page: Page, growing: bool) -> None:
        row, self._row = self._row, ""
        texts = split_row(row)[: len(self._aligned)]
        last = [page.notes.inline.growing(texts.pop(), in_cell=True)] if growing and texts else []
        cells = [page.notes.text(text, in_cell=True) for text in texts] + last
        cells += [""] * (len(self._aligned) - len(cells))
        tag = "td" if self._head else "th"
        html = "".join(f"<{tag}{align}>{cell}</{tag}>" for align, cell in zip(self._aligned, cells, strict=True))
        if self._head:
            self._body += f"<tr>{html}</tr>"
        else:
            self._head = f"<thead><tr>{html}</tr></thead>"
        self._size += max(len(row), 8 * len(cells))
        if not self.continued:
            self._source += row + "\n"

    def _write(self, page: Page, more: bool) -> None:
        if more and not self._frame:
            self._frame = self._fixed_frame()
        style = "table" + " cont" * self.continued
        top, head = ("", "") if self.continued else (bar(self._number), self._head)
        frame = self._frame or '<div tabindex="0"><table>'
        html = f'<div class="{style}">{top}{frame}{head}<tbody>{self._body}</tbody></table></div>{MORE * more}</div>'
        self._emit(page, html, self._size)
        self._body, self._size = "", 0

    def _fixed_frame(self) -> str:
        """Column widths, judged from the first part, that every part of a long table shares."""
        rows = [split_row(_TARGET.sub("", row)) for row in self._source.split("\n")]
        widths = [
            min(max((_width(row[column]) for row in rows if column < len(row)), default=0), 40) + 6
            for column in range(len(self._aligned))
        ]
        columns = "".join(f'<col width="{100 * width / sum(widths):.1f}%">' for width in widths)
        least = sum(min(width, 22) for width in widths)
        key = crc32(self._source.encode())
        return (
            f'<div tabindex="0" data-table="{key:x}"><table style="min-width:{least}ch"><colgroup>{columns}</colgroup>'
        )


def _width(text: str) -> int:
    return (len(text) + len(text.encode())) // 2  # CJK characters are three bytes long and two columns wide.
