"""A text file's bytes as the text that is shown and edited, and back."""

import math
import re
from collections import Counter
from typing import NamedTuple

from charset_normalizer import CharsetMatch, from_bytes

UTF_8 = "UTF-8"
# By Python's name and the web's. Each further candidate makes wrong guesses likelier: with all that
# charset-normalizer knows, it misreads half of the tables that are saved as Windows-1252.
ENCODINGS = {
    "utf_8": UTF_8,
    "utf_16": "UTF-16",
    "cp1252": "Windows-1252",
    "cp1251": "Windows-1251",
    "gb18030": "GB18030",
    "cp950": "Big5",
    "cp932": "Shift_JIS",
}
BOM = "\ufeff"
_LINE_END = re.compile(r"(\r\n|\r|\n)")
_CONTROL = re.compile(r"[\x01-\x06\x0e-\x19]")
_SEPARATORS = b'\n ,"'


class Decoded(NamedTuple):
    text: str  # with no BOM and plain line ends, as a text field holds it
    encoding: str


def decoded(data: bytes, is_whole: bool = True) -> Decoded | None:
    """The one place where a file's bytes become text. None if they are not text."""
    data = data if is_whole else _whole_characters(data)
    readings = from_bytes(data, cp_isolation=list(ENCODINGS), threshold=math.inf, preemptive_behaviour=False)
    reading = min(readings, key=_rank, default=None)
    if reading is None:
        return None
    text, encoding = str(reading), _name(reading)
    if "\0" in text or (encoding != UTF_8 and _CONTROL.search(text)):
        return None
    return Decoded(text.replace("\r\n", "\n").replace("\r", "\n"), encoding)


def written_like(original: str, edited: str) -> str:
    """`edited` with the original's BOM and line ends. Where those are mixed, an unchanged line keeps its own."""
    parts = _LINE_END.split(original.removeprefix(BOM))
    usual = Counter(parts[1::2]).most_common(1)[0][0] if len(parts) > 1 else "\n"
    ends: dict[str, list[str]] = {}
    for line, end in reversed(list(zip(parts[::2], parts[1::2], strict=False))):
        ends.setdefault(line, []).append(end)
    *lines, last = edited.split("\n")
    body = "".join(line + (ends[line].pop() if ends.get(line) else usual) for line in lines)
    return BOM * original.startswith(BOM) + body + last


def _rank(reading: CharsetMatch) -> tuple[bool, float, bool]:
    """UTF-8 is hardly ever valid by chance. Of readings that are equally tidy, the Western one is the likeliest."""
    return _name(reading) != UTF_8, reading.chaos, _name(reading) != "Windows-1252"


def _name(reading: CharsetMatch) -> str:
    return next(name for codec, name in ENCODINGS.items() if codec in reading.could_be_from_charset)


def _whole_characters(start: bytes) -> bytes:
    """A file's start, less its last word, which may end in half a character."""
    end = max(map(start.rfind, _SEPARATORS))
    if end > len(start) // 2:
        return start[: end + end % 2]  # UTF-16 needs an even length
    return re.sub(rb"[\xc0-\xf7][\x80-\xbf]{0,3}\Z", b"", start)
