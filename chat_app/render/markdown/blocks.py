"""CommonMark's block structure, a line at a time.

markdown-it parses only whole documents, so a line added to a long list or table would cost as much as all of it.
Here a line is read once: it continues some of the open containers, may open more, and then belongs to one leaf.
"""

import re
from copy import copy
from typing import Self

from .anchors import FOOTNOTE, footnote_name
from .layout import Footnote, Item, Layout, Path, Quote
from .leaves import Code, Definition, Formula, Heading, Leaf, Page, Paragraph
from .links import is_external
from .notes import Draft
from .table import MOST_COLUMNS, Table, alignments, split_row
from .tex import ENVIRONMENT

DEEPEST = 16
_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r" {0,3}(?:([-+*])|([0-9]{1,9})([.)]))(?: {1,4}(?=[^ ])| |$)")
_TASK = re.compile(r"\[([ xX])\] +")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
_UNDERLINE = re.compile(r"(?:=+|-+) *$")
_HEADING = re.compile(r"(#{1,6})(?:[ \t]+|$)")
_FENCE = re.compile(r"(`{3,}+(?=[^`]*$)|~{3,})(.*)")
_FORMULA = re.compile(
    r"\$\$(?!.*\$)"
    r"|\\\[(?![^\[]*\]|.*\\\])(?=\s|$|.*[\\^_=])"  # not an escaped bracket, as in \[Draft] plan
    rf"|\\begin\{{({ENVIRONMENT})\}}(?!.*\\end\{{\1\}})"
)
_FOOTNOTE = re.compile(rf" {{0,3}}{FOOTNOTE}:[ \t]*")
_DEFINITION = re.compile(r"""\[([^\[\]^][^\[\]]*)\]: *(?:<([^<>]*)>|(\S+))(?: +["'(](.*)["')])? *$""")
_LEAD = re.compile(r"(?:[ \t>]|[-+*](?=\s)|[0-9]{1,9}[.)](?=\s))*")
# The start of a line that could still become any of several things.
_UNDECIDED = re.compile(
    r"(?:[-+*_=#~|:$\\ ]*|`{1,2}|[0-9]{1,3}[.)]?|\[[ xX]?\]?|\[\^\w*\]?|\[[^\[\]^]+\]: *\S*(?: +[\"'(].*)?)$"
)


class BlockParser:
    def __init__(self, notes: Draft) -> None:
        self.page = Page(Layout(), notes)
        self._path: Path = ()
        self._leaf: Leaf | None = None
        self._mid_line = False
        self._copyables = 0

    def preview(self, rest: str) -> list[str]:
        """The open blocks, with the half-written line `rest`. Changes nothing."""
        twin = self._fork()
        if rest and not self._is_undecided(rest):
            twin.take(rest, ended=False)
        twin._show_header_row()
        if twin._leaf:
            twin._leaf.show(twin.page)
        twin.page.layout.flush()
        return twin.page.layout.blocks

    def finish(self) -> None:
        self._close_leaf()
        self.page.layout.flush()

    def take(self, line: str, ended: bool) -> None:
        mid_line, self._mid_line = self._mid_line, not ended
        if mid_line:
            self._leaf = self._leaf or Paragraph(self._path, "p")
            self._leaf.add(self.page, line, ended)
            return
        depth, text = self._continue_containers(line)
        if depth == len(self._path) and self._continue_verbatim(text, ended):
            return
        in_paragraph = type(self._leaf) is Paragraph
        text = _expand_lead(text)
        if in_paragraph and depth == len(self._path) and ended and self._convert_paragraph(text):
            return
        path, text = self._open_containers(depth, text, in_paragraph)
        opened = len(path) > depth
        if not self._start_leaf(path, text, ended, in_paragraph and not opened):
            self._add_text(path, text.lstrip(" \t"), ended, opened)

    def _fork(self) -> Self:
        twin = copy(self)
        twin.page = Page(copy(self.page.layout), Draft(self.page.notes.inline))
        twin.page.layout.blocks = []
        twin._leaf = self._leaf and self._leaf.fork()
        return twin

    def _is_undecided(self, rest: str) -> bool:
        if self._mid_line:
            return False
        if isinstance(self._leaf, Code) and self._leaf.fence:
            return not self._continue_containers(rest)[1].strip().strip(self._leaf.fence[0])
        return len(rest) < 400 and bool(_UNDECIDED.match(rest, _lead_length(rest)))

    def _continue_containers(self, line: str) -> tuple[int, str]:
        """How many open containers the line stays in, and what is left of it."""
        for depth, container in enumerate(self._path):
            if isinstance(container, Quote):
                if not (match := _QUOTE.match(line)):
                    return depth, line
                line = line[match.end() :]
            elif _indent(line) >= container.indent or not line.strip():
                line = _dedent(line, container.indent)
            else:
                return depth, line
        return len(self._path), line

    def _continue_verbatim(self, text: str, ended: bool) -> bool:
        leaf, bare = self._leaf, text.strip()
        if isinstance(leaf, Formula) and bare:
            tex, closer, after = text.partition(leaf.closer)
            leaf.add(self.page, tex, ended)
            if closer:
                leaf.complete = True
                self._close_leaf()
                if after.strip():
                    self._add_text(self._path, after.lstrip(), ended, opened=False)
            return True
        if not isinstance(leaf, Code):
            return False
        if leaf.fence:
            closes = bare.startswith(leaf.fence) and not bare.strip(leaf.fence[0]) and _indent(text) < leaf.indent + 4
            if not leaf.closes_inner_fence(text) and closes:
                leaf.fence_closed = True
                self._close_leaf()
                return True
        elif not bare:
            leaf.blank_lines += 1
            return True
        elif _indent(text) < 4:
            return False
        for _ in range(leaf.blank_lines):
            leaf.add(self.page, "", True)
        leaf.blank_lines = 0
        leaf.add(self.page, _dedent(text, leaf.indent), ended)
        return True

    def _convert_paragraph(self, text: str) -> bool:
        """A line can turn the text above it into a heading or a table's header."""
        paragraph, bare = self._leaf, text.strip()
        if not isinstance(paragraph, Paragraph) or not bare or bare[0] not in "|:-=" or _indent(text) > 3:
            return False
        if _UNDERLINE.match(bare):
            paragraph.tag = "h1" if bare[0] == "=" else "h2"
            self._close_leaf()
            return True
        above, _, header = paragraph.text.rstrip("\n").rpartition("\n")
        if aligned := alignments(header, bare):
            paragraph.text = above
            self._open(Table(self._path, self._next_number(), aligned)).add(self.page, header, True)
            self.page.notes.keep_source(self._copyables, bare + "\n")
        return bool(aligned)

    def _show_header_row(self) -> None:
        """Until the next line tells, one that starts with a pipe is shown as a table's header."""
        if type(paragraph := self._leaf) is Paragraph:
            above, _, header = paragraph.text.rstrip("\n").rpartition("\n")
            if header.startswith("|") and 0 < (columns := len(split_row(header))) <= MOST_COLUMNS:
                paragraph.text = above
                self._open(Table(paragraph.path, 0, ("",) * columns)).add(self.page, header, False)

    def _open_containers(self, depth: int, line: str, in_paragraph: bool) -> tuple[Path, str]:
        path, text = self._path[:depth], line
        while len(path) <= DEEPEST:
            if match := _QUOTE.match(text):
                path, text = (*path, Quote()), text[match.end() :]
                continue
            if match := _FOOTNOTE.match(text):
                self.page.notes.anchor(footnote_name(match[1]))
                path, text = (*path, Footnote(match[1])), text[match.end() :]
                continue
            match = _ITEM.match(text)
            if not match or _RULE.match(text):
                return path, text
            marker, number, rest = match[1] or match[3], int(match[2]) if match[2] else None, text[match.end() :]
            interrupts = in_paragraph and len(path) == depth == len(self._path)
            # CommonMark lets only "1." interrupt a paragraph, but models go on counting under a bold line.
            if interrupts and (not rest.strip() or (number or 0) > 99):
                return path, text
            before = self._path[depth] if len(path) == depth < len(self._path) else None
            task = _TASK.match(rest)
            indent = max(match.end(), len(match[0].rstrip()) + 1)
            item = Item(object(), marker, number, indent, task and task[1] != " ", number)
            if isinstance(before, Item) and before.marker == marker:
                item = item.after(before)
            path, text = (*path, item), rest[task.end() :] if task else rest
        return self._path[:depth], line

    def _start_leaf(self, path: Path, text: str, ended: bool, in_paragraph: bool) -> bool:
        bare = text.lstrip(" ")
        indent = len(text) - len(bare)
        if not bare.strip():
            self._close_leaf()
            if path and path[-1] not in self._path:
                self.page.layout.add(path, "", 0)
            # A list stays open over blank lines; a quote does not.
            self._path = path
        elif indent > 3:
            if in_paragraph:
                return False
            self._open(Code(path, self._next_number())).add(self.page, text[4:], ended)
        elif match := _FENCE.match(bare):
            self._open(Code(path, self._next_number(), match[1], indent, " ".join(match[2].split())))
        elif match := _HEADING.match(bare):
            self._open(Heading(path, f"h{len(match[1])}")).add(self.page, bare[match.end() :], ended)
        elif ended and _RULE.match(bare):
            self._close_leaf()
            self._path = path
            self.page.layout.add(path, "<hr>", 0)
        elif (match := _FORMULA.match(bare)) and not (match[1] and self._is_in_formula()):
            self._open(Formula(path, match[0])).add(self.page, bare[match.end() :], ended)
        elif ended and not in_paragraph and (match := _DEFINITION.match(bare)):
            self._define(path, match)
        else:
            return False
        return True

    def _is_in_formula(self) -> bool:
        """Whether one began within a line of the open paragraph."""
        text = self._leaf.text if isinstance(self._leaf, Paragraph) else ""
        return text.count("$$") % 2 == 1 or text.rfind(r"\[") > text.rfind(r"\]")

    def _define(self, path: Path, line: re.Match[str]) -> None:
        """It is hidden only if a link shows its address, since it may be a listed reference, or `[Note]: late`."""
        self._close_leaf()
        self._path = path
        target = line[2] or line[3] or ""
        is_used = self.page.notes.define(line[1], target, line[4] or "")
        if not (is_used and is_external(target)):
            self._open(Definition(path, "p")).add(self.page, "\\" + line[0], True)

    def _add_text(self, path: Path, text: str, ended: bool, opened: bool) -> None:
        leaf = self._leaf
        continues = type(leaf) is Paragraph or (isinstance(leaf, Table) and path == self._path)
        if leaf is None or opened or not continues:
            leaf = self._open(Paragraph(path, "" if opened and not isinstance(path[-1], Quote) else "p"))
        leaf.add(self.page, text, ended)

    def _open(self, leaf: Leaf) -> Leaf:
        self._close_leaf()
        self._path, self._leaf = leaf.path, leaf
        return leaf

    def _close_leaf(self) -> None:
        if self._leaf:
            self._leaf.close(self.page)
        self._leaf = None

    def _next_number(self) -> int:
        self._copyables += 1
        return self._copyables


def _lead_length(line: str) -> int:
    match = _LEAD.match(line)
    return match.end() if match else 0


def _expand_lead(line: str) -> str:
    if "\t" not in line:
        return line
    end = _lead_length(line)
    return line[:end].expandtabs(4) + line[end:]


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _dedent(line: str, columns: int) -> str:
    """Remove up to `columns` of indentation, and keep the tabs after it."""
    column = index = 0
    while column < columns and line[index : index + 1] in (" ", "\t"):
        column += 4 - column % 4 if line[index] == "\t" else 1
        index += 1
    return " " * max(column - columns, 0) + line[index:]
