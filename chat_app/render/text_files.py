"""A text file's bytes as the text that is shown and edited, and back."""

import codecs
import re
from collections import Counter

_LINE_END = re.compile(r"(\r\n|\r|\n)")
BOM = "\ufeff"


def decoded(data: bytes, is_whole: bool = True) -> str | None:
    """With no BOM and plain line ends, as a text field holds it. None if it is not UTF-8 text."""
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(data, final=is_whole)
    except UnicodeDecodeError:
        return None
    return None if "\0" in text else text.replace("\r\n", "\n").replace("\r", "\n")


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
