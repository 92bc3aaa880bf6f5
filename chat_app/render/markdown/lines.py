"""Cuts arriving text into lines, at places that do not depend on how it was chunked."""

import re
from itertools import pairwise

BLOCK_SIZE = 2000  # Characters of source after which a block continues in the next one.
LONGEST_ROW = 4 * BLOCK_SIZE  # A line that starts with a bar stays whole up to this, for the sake of wide tables.

_UNSENDABLE = re.compile("[\0\ud800-\udfff]")


def escape(text: str) -> str:
    """Text for an element's content; attributes need `html.escape`."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


class LineCutter:
    def __init__(self) -> None:
        self.rest = ""
        self._previous = ""
        self._mid_line = False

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
        for number, line in enumerate((self.rest + text).split("\n")):
            is_row = line.startswith("|") and not (self._mid_line and number == 0)
            cuts = [0, *range(LONGEST_ROW if is_row else BLOCK_SIZE, len(line), BLOCK_SIZE)]
            pieces += [(line[start:end], False) for start, end in pairwise(cuts)]
            pieces.append((line[cuts[-1] :], True))
        self.rest = pieces.pop()[0]
        self._mid_line = not pieces[-1][1] if pieces else self._mid_line
        return pieces

    def finish(self) -> list[tuple[str, bool]]:
        rest, self.rest = self.rest, ""
        return [(rest, True)] if rest else []
