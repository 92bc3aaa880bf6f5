"""What a document gathers beside its blocks: citations, text to copy, and links that may resolve later."""

import re
from dataclasses import replace

from markdown_it.common.utils import normalizeReference

from .inline import Inline, Rendered
from .links import Source

_SLOT = re.compile("\0(\\d+)\0")  # No input can hold a NUL.


class Draft:
    """For a look at a half-written line, which must leave no trace."""

    is_draft = True

    def __init__(self, inline: Inline) -> None:
        self.inline = inline

    def text(self, source: str, in_cell: bool = False) -> str:
        return self.inline.whole(source, in_cell).html

    def keep_source(self, number: int, text: str) -> None:
        pass

    def anchor(self, name: str) -> str:
        """Makes a place that links may lead to, and returns its attribute."""
        return ""

    def define(self, label: str, target: str, title: str) -> bool:
        """Returns whether brackets further up were waiting for this definition."""
        return False


class Notes(Draft):
    is_draft = False

    def __init__(self, inline: Inline) -> None:
        super().__init__(inline)
        self.citations: dict[str, Source] = {}
        self.copyable: dict[int, list[str]] = {}
        self._undefined: set[str] = set()
        self._slots: list[tuple[str, bool, Rendered]] = []

    def text(self, source: str, in_cell: bool = False) -> str:
        """HTML, or a slot for `fill` where the HTML may change by the end of the document."""
        rendered = self.inline.whole(source, in_cell)
        for cited in rendered.citations:
            known = self.citations.get(cited.url)
            self.citations[cited.url] = replace(known, count=known.count + 1) if known else cited
        self._undefined.update(map(normalizeReference, rendered.labels))
        if not (rendered.has_brackets or rendered.has_missing_target):
            return rendered.html
        self._slots.append((source, in_cell, rendered))
        return f"\0{len(self._slots) - 1}\0"

    def keep_source(self, number: int, text: str) -> None:
        self.copyable.setdefault(number, []).append(text)

    def anchor(self, name: str) -> str:
        return f' data-anchor="{self.inline.add_anchor(name)}"' if name else ""

    def define(self, label: str, target: str, title: str) -> bool:
        is_awaited = (name := normalizeReference(label)) in self._undefined and name not in self.inline.references
        self.inline.define(label, target, title)
        return is_awaited

    def fill(self, block: str) -> str:
        return _SLOT.sub(lambda slot: self._slots[int(slot[1])][2].html, block) if "\0" in block else block

    def resolve_again(self) -> None:
        self.inline.forget()
        for index, (source, in_cell, rendered) in enumerate(self._slots):
            if rendered.has_missing_target or self.inline.references:
                self._slots[index] = (source, in_cell, self.inline.whole(source, in_cell))
