"""Limits on how fast requests come and how deep they nest."""

import re
import time

SOCKET_MESSAGES_PER_SECOND = 200
SOCKET_BURST = 1000
MAX_NESTING = 64

_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[\[\]{}]")


class Allowance:
    """A token bucket."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._per_second, self._burst = per_second, burst
        self._left, self._at = float(burst), time.monotonic()

    def take(self) -> bool:
        now = time.monotonic()
        self._left, self._at = min(self._burst, self._left + (now - self._at) * self._per_second), now
        if self._left < 1:
            return False
        self._left -= 1
        return True


def nests_too_deep(json_text: str) -> bool:
    if json_text.count("[") + json_text.count("{") <= MAX_NESTING:
        return False
    depth = 0
    for bracket in _BRACKET.finditer(_JSON_STRING.sub("", json_text)):
        depth += 1 if bracket[0] in "[{" else -1
        if depth > MAX_NESTING:
            return True
    return False
