"""Wraps finished pieces in their quotes and lists, and packs them into blocks of bounded size."""

from dataclasses import dataclass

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

    def open(self, continued: bool, sibling: bool) -> str:
        """The list and the item. Either may have begun in an earlier block."""
        start = "" if self.number in (None, 1) else f' start="{self.number}"'
        style = ' class="cont"' if continued or sibling else ""
        return f"<{self._tag}{start}{style}>" + ('<li class="cont">' if continued else self.open_item())

    def open_item(self) -> str:
        if self.checked is None:
            return "<li>"
        return f'<li class="task"><input type="checkbox" disabled{" checked" * self.checked}>'

    def close(self) -> str:
        return f"</li></{self._tag}>"

    @property
    def _tag(self) -> str:
        return "ul" if self.number is None else "ol"


Path = tuple[Quote | Item, ...]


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
