"""The blocks that hold text. Each takes lines and hands finished pieces to the page."""

import re
from copy import copy
from dataclasses import dataclass
from html import escape as escape_attribute
from typing import Self

from .code import FIRST_PART_LINES, CodeLines
from .formulas import formula, tex_source
from .layout import Layout, Path
from .lines import BLOCK_SIZE
from .notes import Draft

LARGEST_DIAGRAM = 4 * BLOCK_SIZE
# Ends a part that the next block continues. A class at the start would make the whole part differ.
MORE = "<wbr>"
_HEADING_END = re.compile(r"(?:^|[ \t])#+$")


@dataclass(slots=True)
class Page:
    layout: Layout
    notes: Draft


class Leaf:
    """Holds only immutable values, so that a shallow copy is independent."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.continued = False

    def fork(self) -> Self:
        return copy(self)

    def add(self, page: Page, text: str, ended: bool) -> None:
        raise NotImplementedError

    def close(self, page: Page) -> None:
        raise NotImplementedError

    def show(self, page: Page) -> None:
        """Write it as it stands, with more to come."""
        self.close(page)

    def _emit(self, page: Page, html: str, size: int) -> None:
        page.layout.add(self.path, html, size, self.continued)
        self.continued = True


def bar(number: int, label: str = "") -> str:
    """Heads a fence or a table. The browser names the button and adds the others."""
    return f'<div class="bar">{escape_attribute(label)}<button data-block="{number}"></button></div>'


class Paragraph(Leaf):
    """Also a heading. The text that opens a list item has no tag."""

    def __init__(self, path: Path, tag: str) -> None:
        super().__init__(path)
        self.tag = tag
        self.text = ""

    def add(self, page: Page, text: str, ended: bool) -> None:
        self.text += text + "\n" * ended
        ends_first_line = ended and self.text.count("\n") == 1
        if len(self.text) >= BLOCK_SIZE * (1 + ends_first_line) and not page.notes.is_draft:
            cut = page.notes.inline.best_cut(self.text)
            head, self.text = self.text[:cut], self.text[cut:]
            self._write(page, page.notes.text(head.rstrip("\n")))

    def close(self, page: Page) -> None:
        if text := self.text.strip(" \t\n"):
            self._write(page, page.notes.text(text))

    def show(self, page: Page) -> None:
        if self.text:
            self._write(page, page.notes.inline.growing(self.text))

    def _write(self, page: Page, html: str) -> None:
        if self.continued:
            html = f'<{self.tag or "p"} class="cont">{html}</{self.tag or "p"}>'
        elif self.tag:
            html = f"<{self.tag}>{html}</{self.tag}>"
        self._emit(page, html, len(self.text))


class Heading(Paragraph):
    def close(self, page: Page) -> None:
        self.text = _HEADING_END.sub("", self.text.rstrip())
        super().close(page)


class Code(Leaf):
    """A fence, or indented code if `fence` is empty."""

    def __init__(self, path: Path, number: int, fence: str = "", indent: int = 4, language: str = "") -> None:
        super().__init__(path)
        self.fence, self.indent = fence, indent
        self.blank_lines = 0
        self.fence_closed = False
        self._number, self._language, self._size = number, language, 0
        self._is_diagram = language.lower() == "mermaid"
        limits = (LARGEST_DIAGRAM, LARGEST_DIAGRAM) if self._is_diagram else (FIRST_PART_LINES, BLOCK_SIZE)
        self._lines = CodeLines(language, *limits)

    def fork(self) -> Self:
        twin = copy(self)
        twin._lines = copy(self._lines)
        return twin

    def add(self, page: Page, text: str, ended: bool) -> None:
        if self._lines.full:
            self._write(page, more=True)
            self._lines.next_part()
        self._lines.add(text, ended)
        self._size += len(text) + 1
        page.notes.keep_source(self._number, text + "\n" * ended)

    def close(self, page: Page) -> None:
        self._write(page, more=False)

    def _write(self, page: Page, more: bool) -> None:
        style = "code" + " cont" * self.continued
        head = ""
        if not self.continued:
            style += " diagram" * (self._is_diagram and self.fence_closed)
            head = bar(self._number, self._language)
        # Parts of a long fence wrap, since they could not scroll as one.
        pre = "<pre>" if more or self.continued else '<pre tabindex="0">'
        html = f'<div class="{style}">{head}{pre}<code>{self._lines.html}</code></pre>{MORE * more}</div>'
        self._emit(page, html, self._size)
        self._size = 0


class Formula(Leaf):
    """Display math on lines of its own."""

    def __init__(self, path: Path, opener: str) -> None:
        super().__init__(path)
        self._opener, self.closer = opener, opener.replace("[", "]")
        self.complete = False
        self._tex = ""

    def add(self, page: Page, text: str, ended: bool) -> None:
        if len(self._tex) > BLOCK_SIZE:
            self.show(page)
        self._tex += text + "\n" * ended

    def close(self, page: Page) -> None:
        if not (self.complete or self.continued):
            self._tex = self._opener + self._tex  # It was no formula after all.
        self.show(page)

    def show(self, page: Page) -> None:
        tex, self._tex = self._tex.strip(), ""
        html = formula(tex, True) if self.complete and not self.continued else tex_source(tex)
        self._emit(page, f'<p class="cont">{html}</p>' if self.continued else f"<p>{html}</p>", len(tex))
