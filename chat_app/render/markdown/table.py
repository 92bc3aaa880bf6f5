"""Pipe tables, row by row."""

import re
from bisect import bisect_left
from itertools import pairwise
from zlib import crc32

from .inline_rules import FORMULA
from .layout import Path
from .leaves import MORE, Leaf, Page, bar
from .lines import BLOCK_SIZE, LONGEST_ROW

MOST_COLUMNS = 500
_PIPE = re.compile(r"(?<!\\)\|")
# Code, a formula or a link. Models seldom escape a bar in one.
_SPAN = re.compile(rf"(?<!`)(`++).+?(?<!`)\1(?!`)|{FORMULA.pattern}|\[[^\[\]]*\]\([^()\s]*\)")
_RULE_CELL = re.compile(r":?-+:?")
_TARGET = re.compile(r"\]\([^()]*\)")
_ALIGNMENTS = {(False, True): ' class="right"', (True, True): ' class="center"'}


def split_row(row: str, columns: int = MOST_COLUMNS + 1) -> list[str]:
    """At most `columns` cells. Bars that are too many count as text: first those in a span, then the last ones."""
    row = row.strip().removeprefix("|")
    bars = [match.start() for match in _PIPE.finditer(row)]
    if bars and bars[-1] == len(row) - 1:
        row = row[: bars.pop()]
    elif not row:
        return []
    for span in _SPAN.finditer(row) if len(bars) >= columns else ():
        first, end = bisect_left(bars, span.start()), bisect_left(bars, span.end())
        if len(bars) - (end - first) >= columns - 1:
            del bars[first:end]
    while len(bars) >= columns and not row[bars[-1] + 1 :].strip():
        row = row[: bars.pop()]
    edges = [-1, *bars[: columns - 1], len(row)]
    return [row[start + 1 : end].strip().replace("\\|", "|") for start, end in pairwise(edges)]


def row_html(tag: str, cells: list[str], aligned: tuple[str, ...]) -> str:
    """One cell fills up a short row, so that a row costs no more than its text."""
    html = "".join(f"<{tag}{align}>{cell}</{tag}>" for align, cell in zip(aligned, cells, strict=False))
    missing = len(aligned) - len(cells)
    span = f' colspan="{missing}"' if missing > 1 else aligned[-1]
    return f"<tr>{html}<{tag}{span}></{tag}></tr>" if missing else f"<tr>{html}</tr>"


def alignments(header: str, rule: str) -> tuple[str, ...] | None:
    """An attribute for each column, if the two lines start a table."""
    if rule[0] not in "|:-" or "|" not in header or rule.startswith("- "):
        return None
    cells = split_row(rule)
    if not 0 < len(cells) <= MOST_COLUMNS or not all(map(_RULE_CELL.fullmatch, cells)):
        return None
    if len(split_row(header, len(cells))) < len(cells):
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
        texts = split_row(row, len(self._aligned))
        last = [page.notes.inline.growing(texts.pop(), in_cell=True)] if growing and texts else []
        cells = [page.notes.text(text, in_cell=True) for text in texts] + last
        if self._head:
            self._body += row_html("td", cells, self._aligned)
        else:
            self._head = f"<thead>{row_html('th', cells, self._aligned)}</thead>"
        self._size += max(len(row), 8 * len(cells), 16)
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
        rows = [split_row(_TARGET.sub("", row), len(self._aligned)) for row in self._source.split("\n")]
        widths = [
            min(max((_width(row[column]) for row in rows if column < len(row)), default=0), 40) + 6
            for column in range(len(self._aligned))
        ]
        columns = "".join(f'<col width="{100 * width / sum(widths):.2f}%">' for width in widths)
        least = sum(min(width, 22) for width in widths)
        key = crc32(self._source.encode())
        return (
            f'<div tabindex="0" data-table="{key:x}"><table style="min-width:{least}ch"><colgroup>{columns}</colgroup>'
        )


def _width(text: str) -> int:
    return (len(text) + len(text.encode())) // 2  # CJK characters are three bytes long and two columns wide.
