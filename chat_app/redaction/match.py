"""What a search for secrets reports."""

from typing import NamedTuple

MASK = "[redacted]"

Span = tuple[int, int]


class Match(NamedTuple):
    """The text from `start` to `end` decides whether there is a secret, so a stream must not be cut inside it."""

    start: int
    end: int
    secret: Span | None = None
