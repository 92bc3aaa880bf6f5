"""A tool call's arguments arrive as fragments of JSON. This gives them out as decoded, redacted text."""

import json
import re
from typing import Any

import jiter

from chat_app.redaction import Redactor, is_secret_name

# An escape, or a surrogate pair, that the next fragment will complete. Whole escapes match first and are skipped.
_ESCAPES = re.compile(
    r"(?P<cut>\\u[dD][89abAB]\w\w(?:\\(?:u\w{0,3})?)?\Z|\\(?:u\w{0,3})?\Z)|\\.",
    re.DOTALL | re.ASCII,
)
# Lists and objects cannot be given out in part; past this size they wait for the stored message.
MAX_PENDING = 20_000


class ArgumentStream:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._json: str | None = ""  # rewritten as text is given out, so that it stays short
        self._done: set[str] = set()

    def feed(self, fragment: str) -> list[tuple[str, str]]:
        """The newly settled text of each string argument, by name."""
        if self._json is None:
            return []
        self._json += fragment
        cut = next((match["cut"] for match in _ESCAPES.finditer(self._json) if match["cut"]), "")
        source = self._json.removesuffix(cut).encode(errors="replace")
        try:
            closed = jiter.from_json(source, partial_mode=True) if source.strip() else {}
            begun = jiter.from_json(source, partial_mode="trailing-strings") if source.strip() else {}
        except ValueError:
            closed = begun = None
        if not isinstance(closed, dict) or not isinstance(begun, dict) or len(self._json) > MAX_PENDING + len(fragment):
            self._json = None
            return []
        return self._closed_strings(closed) + self._open_string(begun, closed, cut)

    def _closed_strings(self, closed: dict[str, Any]) -> list[tuple[str, str]]:
        fresh = {name: value for name, value in closed.items() if isinstance(value, str) and name not in self._done}
        self._done.update(fresh)
        return [(name, self._redactor.value(value, name)) for name, value in fresh.items() if value]

    def _open_string(self, begun: dict[str, Any], closed: dict[str, Any], cut: str) -> list[tuple[str, str]]:
        name = next((name for name in begun if name not in closed), None)
        if name is None or not isinstance(text := begun[name], str) or is_secret_name(name):
            return []
        length = self._redactor.settled_length(text)
        if not length:
            return []
        self._json = json.dumps({name: text[length:]}, ensure_ascii=False).removesuffix('"}') + cut
        return [(name, self._redactor.value(text[:length], name))]
