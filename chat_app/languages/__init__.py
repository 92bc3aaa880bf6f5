"""The languages of the interface. Each but English has a catalogue in this folder, keyed by the English text."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

PLACEHOLDER = re.compile(r"\{(\w+)\}")
# The one placeholder that holds another message. Any other value, such as a file's name, stays as it is.
CAUSE = "cause"


class Pattern(NamedTuple):
    """Recognizes a message that the server has already put values in. The browser runs the same `regex`."""

    regex: str
    names: list[str]
    translation: str


@dataclass(frozen=True)
class Language:
    tag: str
    phrases: dict[str, str] = field(default_factory=dict)
    patterns: tuple[Pattern, ...] = ()

    def t(self, text: str, **values: object) -> str:
        """Text that the catalogue does not know comes back unchanged."""
        if values:
            return self.phrases.get(text, text).format(**values)
        if text in self.phrases:
            return self.phrases[text]
        for regex, names, translation in self.patterns:
            if match := re.fullmatch(regex, text, re.DOTALL):
                found = zip(names, match.groups(), strict=True)
                return translation.format(**{name: self.t(value) if name == CAUSE else value for name, value in found})
        return text


def _load(file: Path) -> Language:
    catalogue = json.loads(file.read_bytes())
    patterns = tuple(_pattern(*entry) for entry in catalogue["patterns"].items())
    return Language(file.stem, catalogue["phrases"], patterns)


def _pattern(english: str, translation: str) -> Pattern:
    parts = PLACEHOLDER.split(english)
    return Pattern("(.+?)".join(map(re.escape, parts[::2])), parts[1::2], translation)


CATALOGUES = sorted(Path(__file__).parent.glob("*.json"))
ENGLISH = Language("en")
LANGUAGES = {language.tag: language for language in (ENGLISH, *map(_load, CATALOGUES))}
