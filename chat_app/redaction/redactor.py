"""Applies the masks, to a whole text, to decoded JSON, or to as much of a stream as is settled."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from chat_app.redaction.assignments import assignments
from chat_app.redaction.forms import forms
from chat_app.redaction.match import MASK, Match
from chat_app.redaction.names import MAX_NAME_CHARS, Kind, kind_of
from chat_app.redaction.tokens import tokens
from chat_app.redaction.values import is_secret

MAX_DEPTH = 64
# A secret is assumed to be known by this much of its start, so words further back in an unfinished line can be let go.
HOLD = 2048

_COMMAND_NAMES = ("command", "cmd")
_HOST_FOLDER = re.compile(r"(?<![\w/.:-])(?:/[^\s/\"']{1,100}){0,16}/threads/[\w-]{1,64}/user-data")
_UP_TO_A_BREAK = re.compile(r".*[^\w./:@+=~-]", re.ASCII)
_VIRTUAL_FOLDER = "/mnt/user-data"


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        lines = {line.strip() for secret in secrets for line in secret.splitlines()} - {""}
        self._listed = re.compile("|".join(map(re.escape, sorted(lines, key=len, reverse=True)))) if lines else None

    def text(self, text: str, limit: int | None = None) -> str:
        """With `limit`, only so many characters of the text. A secret that the limit cuts is still masked."""
        return self._masked(text if limit is None else text[: limit + HOLD], limit)

    def value(self, value: Any, name: str = "", depth: int = 0) -> Any:
        """Redact decoded JSON; `name` is the key that `value` stands under."""
        if depth > MAX_DEPTH or _is_secret_value(name, value):
            return MASK
        match value:
            case str():
                return self._masked(value, is_command=name in _COMMAND_NAMES)
            case list():
                names = ["", *map(_option_name, value, value[1:])]
                return [self.value(each, option, depth + 1) for each, option in zip(value, names, strict=False)]
            case dict():
                return {
                    self.text(key): self.value(each, _name_of(key, value), depth + 1) for key, each in value.items()
                }
        return value

    def settled_length(self, growing: str) -> int:
        """How much of a text can be redacted now with the same result whatever is appended to it."""
        cut = growing.rfind("\n") + 1
        if len(growing) - cut > 2 * HOLD:
            cut = _break_before(growing, len(growing) - HOLD, cut)
        if not cut:
            return 0
        matches = [*self._matches(growing, False), *(Match(*each.span()) for each in _HOST_FOLDER.finditer(growing))]
        for start, end in sorted(((each.start, each.end) for each in matches), reverse=True):
            if start < cut <= end:
                line = growing.rfind("\n", 0, start) + 1
                cut = line if start - line < HOLD else _break_before(growing, start, line)
        return cut

    def _masked(self, text: str, limit: int | None = None, is_command: bool = False) -> str:
        pieces, position = [], 0
        for start, end in sorted(each.secret for each in self._matches(text, is_command) if each.secret):
            if limit is not None and start >= limit:
                break
            if start >= position:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        text = "".join(pieces) + text[position:limit]
        return _HOST_FOLDER.sub(_VIRTUAL_FOLDER, text) if "/threads/" in text else text

    def _matches(self, text: str, is_command: bool) -> Iterator[Match]:
        lowered = text.replace("İ", "i").lower()  # the one letter that becomes two
        yield from assignments(text, lowered, is_command)
        yield from forms(text, lowered)
        yield from tokens(text)
        if self._listed:
            yield from (Match(*each.span(), each.span()) for each in self._listed.finditer(text))


def _break_before(text: str, end: int, line_start: int) -> int:
    between = _UP_TO_A_BREAK.match(text, line_start, end)
    return between.end() if between else line_start


def _is_secret_value(name: str, value: Any) -> bool:
    kind = kind_of(name[-MAX_NAME_CHARS:]) if name else None
    if kind is None or isinstance(value, bool) or not value:
        return False
    if isinstance(value, list | dict):
        return kind in (Kind.PASSWORD, Kind.TOKEN) or "cred" in name.lower()
    return is_secret(kind, str(value))


def _name_of(key: str, entries: dict[str, Any]) -> str:
    """In `{"name": "DB_PASSWORD", "value": …}`, the value goes by the name beside it."""
    if not key.lower().endswith("value"):
        return key
    prefix = key[: -len("value")]
    names = (entries.get(prefix + spelled) for each in ("name", "key") for spelled in (each, each.title()))
    return next((name for name in names if isinstance(name, str)), key)


def _option_name(before: Any, item: Any) -> str:
    """In `["--password", …]`, an item goes by the option before it."""
    is_option = isinstance(before, str) and before.startswith("--") and "=" not in before
    return before if is_option and isinstance(item, str) and not item.startswith("-") else ""
