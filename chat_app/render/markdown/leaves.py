"""The blocks that hold text. Each takes lines and hands finished pieces to the page."""

import re
from copy import copy
from dataclasses import dataclass
from html import escape as escape_attribute
from typing import Self

from .anchors import heading_name
from .code import FIRST_PART_LINES, CodeLines
from .formulas import formula, tex_source
from .inline import plain_text
from .layout import Layout, Path
from .lines import BLOCK_SIZE
from .notes import Draft

# A browser lays out all of a paragraph again when it grows, so one with no line break is broken at this length.
LONGEST_LINE = 16 * BLOCK_SIZE
LARGEST_DIAGRAM = 4 * BLOCK_SIZE
# Ends a part that the next block continues. A class at the start would make the whole part differ.
MORE = "<wbr>"
_INNER_FENCE = re.compile(r"(?:[ \t>]|[-+*] |[0-9]{1,9}[.)] )*+(`{3,}+|~{3,}+)[ \t]*([^`\s]*+)[^`]*+$")
_MARKDOWN = ("markdown", "md", "mdx")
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
    """Also a heading. The text that opens a list item has no tag.

    A long one is parsed in pieces, which stay in one block until a piece ends at a line break.
    """

    def __init__(self, path: Path, tag: str) -> None:
        super().__init__(path)
        self.tag = tag
        self.text = ""  # after the pieces
        self._pieces = ""
        self._size = 0

    def add(self, page: Page, text: str, ended: bool) -> None:
        self.text += text + "\n" * ended
        # The next line may turn the last one into a table's header, so that one is kept whole.
        keeps = len(text) + 1 if ended and "|" in text else 0
        is_one_line = ended and self.text.count("\n") == 1
        while len(self.text) - keeps >= BLOCK_SIZE * (1 + is_one_line) and not page.notes.is_draft:
            self._cut(page, page.notes.inline.best_cut(self.text[: min(len(self.text) - keeps, 2 * BLOCK_SIZE)]))

    def close(self, page: Page) -> None:
        text = self.text.rstrip(" \t\n") if self._pieces else self.text.strip(" \t\n")
        if text or self._pieces:
            is_heading = self.tag.startswith("h") and not (self.continued or self._pieces)
            anchor = page.notes.anchor(heading_name(plain_text(text))) if is_heading else ""
            self._write(page, page.notes.text(text), anchor)

    def show(self, page: Page) -> None:
        if self.text or self._pieces:
            self._write(page, page.notes.inline.growing(self.text))

    def _cut(self, page: Page, at: int) -> None:
        head, self.text = self.text[:at], self.text[at:]
        self._pieces += page.notes.text(head.removesuffix("\n"))
        self._size += at
        if head.endswith("\n") or self._size >= LONGEST_LINE:
            self._write(page, "")

    def _write(self, page: Page, end: str, anchor: str = "") -> None:
        html = self._pieces + end
        if self.continued:
            html = f'<{self.tag or "p"} class="cont">{html}</{self.tag or "p"}>'
        elif self.tag:
            html = f"<{self.tag}{anchor}>{html}</{self.tag}>"
        self._emit(page, html, self._size + len(self.text))
        self._pieces, self._size = "", 0


class Definition(Paragraph):
    """A link's definition that is shown as text. The next line does not continue it."""


class Heading(Paragraph):
    def close(self, page: Page) -> None:
        self.text = _HEADING_END.sub("", self.text.rstrip())
        super().close(page)


class Code(Leaf):
    """A fence, or indented code if `fence` is empty."""

    def __init__(self, path: Path, number: int, fence: str = "", indent: int = 4, info: str = "") -> None:
        super().__init__(path)
        self.fence, self.indent = fence, indent
        self.blank_lines = 0
        self.fence_closed = False
        self._number, self._info, self._size = number, info, 0
        language = info.partition(" ")[0]
        self._open_fences = ((fence, language),)
        self._is_diagram = language.lower() == "mermaid"
        limits = (LARGEST_DIAGRAM, LARGEST_DIAGRAM) if self._is_diagram else (FIRST_PART_LINES, BLOCK_SIZE)
        self._lines = CodeLines(language, *limits)

    def fork(self) -> Self:
        twin = copy(self)
        twin._lines = copy(self._lines)
        return twin

    def closes_inner_fence(self, line: str) -> bool:
        """Follows the fences in a fence of Markdown. Models rarely make the outer one longer, as CommonMark asks."""
        if not (match := _INNER_FENCE.match(line)) or not match[1].startswith(self.fence):
            return False
        fence, language = self._open_fences[-1]
        if match[2] and language.lower() in _MARKDOWN and len(self._open_fences) < 8:
            self._open_fences += ((match[1], match[2]),)
        elif not match[2] and match[1].startswith(fence) and len(self._open_fences) > 1:
            self._open_fences = self._open_fences[:-1]
            return True
        return False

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
            if self._is_diagram:
                style += " oversized" if more else " diagram" * self.fence_closed
            head = bar(self._number, self._info)
        # Parts of a long fence wrap, since they could not scroll as one.
        pre = "<pre>" if more or self.continued else '<pre tabindex="0">'
        html = f'<div class="{style}">{head}{pre}<code>{self._lines.html}</code></pre>{MORE * more}</div>'
        self._emit(page, html, self._size)
        self._size = 0


class Formula(Leaf):
    """Display math on lines of its own."""

    def __init__(self, path: Path, opener: str) -> None:
        super().__init__(path)
        self._opener, self.closer = opener, opener.replace("[", "]").replace(r"\begin", r"\end")
        self.complete = False
        self._tex = ""

    def add(self, page: Page, text: str, ended: bool) -> None:
        if len(self._tex) > BLOCK_SIZE:
            self.show(page)
        self._tex += text + "\n" * ended

    def close(self, page: Page) -> None:
        if not (self.complete or self.continued):
            self._tex = self._opener + self._tex  # It was no formula after all.
        elif self.complete and self._opener.startswith(r"\begin"):
            self._tex = self._opener * (not self.continued) + self._tex + self.closer
        self.show(page)

    def show(self, page: Page) -> None:
        tex, self._tex = self._tex.strip(), ""
        html = formula(tex, True) if self.complete and not self.continued else tex_source(tex)
        self._emit(page, f'<p class="cont">{html}</p>' if self.continued else f"<p>{html}</p>", len(tex))
