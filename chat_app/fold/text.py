"""Growing text, held in pages so that appending never copies what came before."""

import json
from typing import Any

Text = tuple[str, ...]

PAGE = 2048


def paged(text: str) -> Text:
    return tuple(text[start : start + PAGE] for start in range(0, len(text), PAGE))


def pretty(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def arguments(args: Any) -> dict[str, Text]:
    """A tool call's decoded arguments as a `Call` holds them."""
    named = args if isinstance(args, dict) else {"arguments": args} if args else {}
    return {name: paged(value if isinstance(value, str) else pretty(value)) for name, value in named.items()}


def extended(text: Text, more: str) -> Text:
    if not more:
        return text
    return text[:-1] + paged(text[-1] + more) if text else paged(more)


def joined(text: Text) -> str:
    return "".join(text)


def tail(text: Text) -> str:
    """The last page at least, and at most the last two."""
    return "".join(text[-2:])


def added(old: Text, new: Text) -> str | None:
    """What was appended to `old` to make `new`, or None if `new` does not begin with it."""
    if not old:
        return joined(new)
    last = len(old) - 1
    if len(new) <= last or new[:last] != old[:last] or not new[last].startswith(old[last]):
        return None
    return joined(new[last:])[len(old[last]) :]
