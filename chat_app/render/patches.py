"""The difference between two lists of rows, as the operations that components/js/store.js applies.

["i", index, rows]                         insert
["d", index, count]                        delete
["s", index, path, value]                  set a field, or append to a list field
["t", index, path, head, tail, text]       keep a string's head and tail (in UTF-16 units), with text between
"""

import dataclasses
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Protocol

import msgspec

Op = tuple[Any, ...]
Path = tuple[str | int, ...]

SHORT_STRING = 24


class Keyed(Protocol):
    @property
    def key(self) -> str: ...


def reset(scope: str, rows: Sequence[Keyed] = ()) -> Op:
    """Start over. `scope` says what the list now shows."""
    return ("r", scope, msgspec.to_builtins(list(rows)))


def diff(old: Sequence[Keyed], new: Sequence[Keyed], offset: int = 0) -> list[Op]:
    """`offset` is where both lists begin in the list that the browser holds."""
    start = next((index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a is not b), None)
    start = min(len(old), len(new)) if start is None else start
    ops: list[Op] = []
    for tag, old_from, old_to, new_from, new_to in _align(
        [row.key for row in old[start:]], [r.key for r in new[start:]]
    ):
        before, after = old[start + old_from : start + old_to], new[start + new_from : start + new_to]
        index = offset + start + new_from
        if tag == "equal":
            for number, (was, now) in enumerate(zip(before, after, strict=True), index):
                ops += [(name, number, *rest) for name, *rest in _changes(was, now, ())]
            continue
        if before:
            ops.append(("d", index, len(before)))
        if after:
            ops.append(("i", index, msgspec.to_builtins(list(after))))
    return ops


def _align(old: list[str], new: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    if old == new:
        return [("equal", 0, len(old), 0, len(new))]
    return SequenceMatcher(None, old, new, autojunk=False).get_opcodes()


def _changes(old: Any, new: Any, path: Path) -> Iterator[Op]:
    if old is new or old == new:
        return
    if type(old) is not type(new):
        yield ("s", path, msgspec.to_builtins(new))
    elif dataclasses.is_dataclass(new):
        for field in dataclasses.fields(new):
            yield from _changes(getattr(old, field.name), getattr(new, field.name), (*path, field.name))
    elif isinstance(new, tuple) and len(new) >= len(old) > 0:
        for index, item in enumerate(new):
            yield from _changes(old[index] if index < len(old) else None, item, (*path, index))
    elif isinstance(new, str) and len(new) > SHORT_STRING:
        limit = min(len(old), len(new))
        head = _longest(lambda size: old[:size] == new[:size], limit)
        tail = _longest(lambda size: old[len(old) - size :] == new[len(new) - size :], limit - head)
        end = len(new) - tail
        yield ("t", path, _units(new[:head]), _units(new[end:]), new[head:end])
    else:
        yield ("s", path, msgspec.to_builtins(new))


def _longest(matches: Callable[[int], bool], limit: int) -> int:
    return bisect_left(range(1, limit + 1), True, key=lambda size: not matches(size))


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
