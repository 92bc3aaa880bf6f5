"""Wraps finished pieces in their quotes, lists and footnotes, and packs them into blocks of bounded size."""

from dataclasses import dataclass, replace

from .anchors import footnote_label
from .lines import BLOCK_SIZE

_LEAST_PIECE_SIZE = 25


@dataclass(frozen=True, eq=False, slots=True)
class Quote:
    def open(self, continued: bool, _sibling: bool) -> str:
        return '<blockquote class="cont">' if continued else "<blockquote>"

    def close(self) -> str:
        return "</blockquote>"


@dataclass(frozen=True, eq=False, slots=True)
class Item:
    list_id: object
    marker: str
    number: int | None
    indent: int
    checked: bool | None
    written: int | None = None  # the number in the source
    skips: bool = False  # Its number does not follow that of the item before it.

    def after(self, before: "Item") -> "Item":
        """As the next item of that list. It keeps its number, unless the items are all written as 1."""
        if before.number is None:
            return replace(self, list_id=before.list_id)
        number = before.number + 1 if self.written == before.written and self.written in (0, 1) else self.written
        return replace(self, list_id=before.list_id, number=number, skips=number != before.number + 1)

    def open(self, continued: bool, sibling: bool) -> str:
        """The list and the item. Either may have begun in an earlier block."""
        start = "" if self.number in (None, 1) else f' start="{self.number}"'
        style = ' class="cont"' if continued or sibling else ""
        return f"<{self._tag}{start}{style}>" + ('<li class="cont">' if continued else self.open_item())

    def open_item(self) -> str:
        value = f' value="{self.number}"' if self.skips else ""
        if self.checked is None:
            return f"<li{value}>"
        return f'<li{value} class="task"><input type="checkbox" disabled{" checked" * self.checked}>'

    def close(self) -> str:
        return f"</li></{self._tag}>"

    @property
    def _tag(self) -> str:
        return "ul" if self.number is None else "ol"


@dataclass(frozen=True, eq=False, slots=True)
class Footnote:
    label: str
    indent: int = 4

    def open(self, continued: bool, _sibling: bool) -> str:
        return '<div class="footnote cont">' if continued else f'<div class="footnote">{footnote_label(self.label)}'

    def close(self) -> str:
        return "</div>"


Path = tuple[Quote | Item | Footnote, ...]


class Layout:
    def __init__(self) -> None:
        self.blocks: list[str] = []
        self._path: Path = ()
        self._html = ""
        self._size = 0

    def add(self, path: Path, html: str, size: int, continued: bool = False) -> None:
        previous, shared = self._path, 0
        while shared < min(len(path), len(previous)) and path[shared] is previous[shared]:
            shared += 1
        item, before = (side[shared] if shared < len(side) else None for side in (path, previous))
        sibling = isinstance(item, Item) and isinstance(before, Item) and item.list_id is before.list_id
        if continued or self._size >= BLOCK_SIZE or not (shared or sibling):
            self.flush()
        if not self._html:
            tags = [part.open(depth < shared, sibling and depth == shared) for depth, part in enumerate(path)]
        else:
            tags = [part.close() for part in reversed(previous[shared + sibling :])]
            if sibling and isinstance(item, Item):
                tags.append("</li>" + item.open_item())
            tags += [part.open(False, False) for part in path[shared + sibling :]]
        self._html += "".join(tags) + html
        self._size += max(size, _LEAST_PIECE_SIZE)
        self._path = path
        if not path:
            self.flush()

    def flush(self) -> None:
        if self._html:
            self.blocks.append(self._html + "".join(part.close() for part in reversed(self._path)))
        self._html, self._size = "", 0
