"""Cuts arriving text into lines, at places that do not depend on how it was chunked."""

import re

BLOCK_SIZE = 2000  # Characters of source after which a block continues in the next one.

_UNSENDABLE = re.compile("[\0\ud800-\udfff]")


def escape(text: str) -> str:
    """Text for an element's content; attributes need `html.escape`."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


class LineCutter:
    def __init__(self) -> None:
        self.rest = ""
        self._previous = ""

    def feed(self, text: str) -> list[tuple[str, bool]]:
        """Each new line with True. An overlong line comes in pieces, all but the last with False."""
        if not text:
            return []
        previous, self._previous = self._previous, text[-1]
        if not previous:
            text = text.removeprefix("\ufeff")
        elif previous == "\r":
            text = text.removeprefix("\n")
        text = _UNSENDABLE.sub("\ufffd", text).replace("\r\n", "\n").replace("\r", "\n")
        pieces: list[tuple[str, bool]] = []
        for line in (self.rest + text).split("\n"):
            last = max(len(line) - 1, 0) // BLOCK_SIZE * BLOCK_SIZE
            pieces += [(line[start : start + BLOCK_SIZE], False) for start in range(0, last, BLOCK_SIZE)]
            pieces.append((line[last:], True))
        self.rest = pieces.pop()[0]
        return pieces

    def finish(self) -> list[tuple[str, bool]]:
        rest, self.rest = self.rest, ""
        return [(rest, True)] if rest else []
