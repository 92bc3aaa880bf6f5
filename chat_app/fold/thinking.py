"""Sort a model's text into answer and reasoning by its inline <think> tags, wherever the chunks are cut."""

import re

from msgspec.structs import replace

from chat_app.fold.messages import Reply
from chat_app.fold.text import extended

OPEN, CLOSE = "<think>", "</think>"
_BACKTICK_OR_OPEN = re.compile(f"`|{OPEN}")


def absorb(reply: Reply, delta: str) -> Reply:
    rest, text, reasoning = reply.unsorted + delta, reply.text, reply.reasoning
    thinking, in_code = reply.thinking, reply.in_code
    while True:
        if thinking:
            start = rest.find(CLOSE)
        else:
            start, in_code = _find_open(rest, in_code)
        tag = CLOSE if thinking else OPEN
        end = start if start >= 0 else len(rest) - _partial_tag(rest, tag)
        if thinking:
            reasoning = extended(reasoning, rest[:end])
        else:
            text = extended(text, rest[:end])
        if start < 0:
            break
        if not thinking and reasoning:
            reasoning = extended(reasoning, "\n\n")
        rest, thinking = rest[end + len(tag) :], not thinking
    return replace(reply, text=text, reasoning=reasoning, unsorted=rest[end:], thinking=thinking, in_code=in_code)


def flushed(reply: Reply) -> Reply:
    """No more is coming, so what looked like the start of a tag was only text."""
    part = "reasoning" if reply.thinking else "text"
    ending = {part: extended(getattr(reply, part), reply.unsorted)}
    return replace(reply, unsorted="", thinking=False, in_code=False, **ending)


def _find_open(text: str, in_code: bool) -> tuple[int, bool]:
    # An odd count of backticks means a code span or fence, where the tag is only being talked about.
    for match in _BACKTICK_OR_OPEN.finditer(text):
        if match[0] == "`":
            in_code = not in_code
        elif not in_code:
            return match.start(), in_code
    return -1, in_code


def _partial_tag(text: str, tag: str) -> int:
    start = text.rfind("<", -len(tag))
    return len(text) - start if start >= 0 and tag.startswith(text[start:]) else 0
