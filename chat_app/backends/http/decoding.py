"""JSON from a backend as values that can be stored and sent on."""

import re
from typing import Any

import msgspec

# What reading a value of the wrong shape raises.
MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)
# Whole escapes and pairs match first, so that only half a pair is left for the group.
_ESCAPE = re.compile(rb"\\(?:ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w)|\\)", re.IGNORECASE)


def decode(source: bytes | str) -> Any:
    """JSON allows half a surrogate pair, as in text that was cut inside an emoji. UTF-8 does not, so it is replaced."""
    try:
        return msgspec.json.decode(source)
    except msgspec.DecodeError:
        data = source.encode() if isinstance(source, str) else source
        return msgspec.json.decode(_ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], data))
