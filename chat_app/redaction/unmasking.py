"""Arguments are edited with their secrets masked. This puts the real values back, or refuses: it never guesses."""

import json
from typing import Any

from chat_app.redaction import MASK, Redactor

AMBIGUOUS = (
    "It is not clear which hidden value [redacted] stands for after this edit. "
    "Leave it and the words before it where they were, or type the real value in its place."
)


class AmbiguousMask(Exception):
    pass


def unmasked(edited: Any, real: Any, redactor: Redactor) -> Any:
    return _restored(edited, redactor.value(real), real, redactor)


def _restored(edited: Any, shown: Any, real: Any, redactor: Redactor, key: str = "") -> Any:
    if _encoded(edited) == _encoded(shown):
        return real
    if isinstance(edited, dict) and isinstance(shown, dict) and len(shown) == len(real):
        names = dict(zip(shown, real, strict=True))  # a name can be masked too
        return dict(
            (names[name], _restored(value, shown[name], real[names[name]], redactor, name))
            if name in names
            else (_as_typed(name), _as_typed(value))
            for name, value in edited.items()
        )
    if isinstance(edited, list) and isinstance(shown, list):
        return _restored_list(edited, shown, real, redactor)
    if isinstance(edited, str) and isinstance(shown, str) and isinstance(real, str) and MASK in edited:
        return _restored_text(edited, shown, real, redactor, "" if shown == MASK else key)
    return _as_typed(edited)


def _restored_list(edited: list[Any], shown: list[Any], real: list[Any], redactor: Redactor) -> list[Any]:
    """Position tells which item is which only if no other item has changed. Otherwise its looks have to."""
    if len(edited) == len(shown) and sum(_encoded(a) != _encoded(b) for a, b in zip(edited, shown, strict=True)) == 1:
        return [_restored(*copies, redactor) for copies in zip(edited, shown, real, strict=True)]
    by_looks: dict[str, dict[str, Any]] = {}
    for masked, item in zip(shown, real, strict=True):
        by_looks.setdefault(_encoded(masked), {})[_encoded(item)] = item
    alike = [list(by_looks.get(_encoded(item), {}).values()) for item in edited]
    return [found[0] if len(found) == 1 else _as_typed(item) for item, found in zip(edited, alike, strict=True)]


def _restored_text(edited: str, shown: str, real: str, redactor: Redactor, key: str) -> str:
    """A mask is known by what stands before it: the start of its line, or failing that one word."""
    around = shown.split(MASK)
    secrets: dict[tuple[str, str], set[str]] = {}
    for before, secret in zip(around, _secrets(real, around), strict=False):
        for lead in _leads(before):
            secrets.setdefault(lead, set()).add(secret)
    *pieces, end = edited.split(MASK)
    restored = []
    for before in pieces:
        candidates = next((secrets[lead] for lead in _leads(before) if lead in secrets), set())
        if len(candidates) != 1:
            raise AmbiguousMask(AMBIGUOUS)
        restored += [before, *candidates]
    text = "".join([*restored, end])
    if redactor.value(text, key) != redactor.value(edited, key):  # a secret would stand where it is not recognized
        raise AmbiguousMask(AMBIGUOUS)
    return text


def _leads(before: str) -> list[tuple[str, str]]:
    line = before.rpartition("\n")[2]
    return [("line", line), *(("word", word) for word in line.split()[-1:])]


def _secrets(real: str, around: list[str]) -> list[str]:
    """What stands between the shown pieces. Searching from both ends proves that there is only one way to read it."""
    forwards = _between(real, around)
    backwards = _between(real[::-1], [piece[::-1] for piece in reversed(around)])
    return forwards if forwards == [each[::-1] for each in reversed(backwards)] else []


def _between(real: str, around: list[str]) -> list[str]:
    if len(around) < 2 or not real.startswith(around[0]) or not real.endswith(around[-1]):
        return []
    found, start, end = [], len(around[0]), len(real) - len(around[-1])
    for piece in around[1:-1]:
        if (at := real.find(piece, start + 1, end)) < 0:
            return []
        found.append(real[start:at])
        start = at + len(piece)
    return [*found, real[start:end]]


def _as_typed(value: Any) -> Any:
    if MASK in _encoded(value):
        raise AmbiguousMask(AMBIGUOUS)
    return value


def _encoded(value: Any) -> str:
    """For comparing, since Python takes 1 and true for equal."""
    return json.dumps(value, sort_keys=True)
