"""Sort a model's text into answer and reasoning by its inline <think> tags, wherever the chunks are cut.

A tag counts only where a model puts it. It opens at the very start. Some chat templates open it in the prompt, so a
closing tag at the start of a line also ends reasoning, unless it is in a fence or follows a mention of the opening one.
"""

import re

from msgspec.structs import replace

from chat_app.fold.messages import Reply
from chat_app.fold.text import Text, extended, joined, paged

OPENING, CLOSING = ("<think>", "<thinking>"), ("</think>", "</thinking>")
_CLOSING = re.compile("|".join(CLOSING))
_AT_LINE_START = re.compile(rf"\n(?:{_CLOSING.pattern})")


def absorb(reply: Reply, delta: str) -> Reply:
    if reply.tags_done:
        return replace(reply, text=extended(reply.text, delta))
    rest = reply.unsorted + delta
    if reply.thinking:
        return _in_reasoning(reply, rest)
    if not reply.text:
        start = rest.lstrip()
        if tag := next((tag for tag in (*OPENING, *CLOSING) if start.startswith(tag)), ""):
            return absorb(replace(reply, unsorted="", thinking=tag in OPENING), start.removeprefix(tag))
        if any(tag.startswith(start) for tag in (*OPENING, *CLOSING)):
            return replace(reply, unsorted=rest)
    return _in_answer(reply, rest)


def flushed(reply: Reply) -> Reply:
    """No more is coming, so what looked like the start of a tag was only text."""
    part = "reasoning" if reply.thinking else "text"
    ending = {part: extended(getattr(reply, part), reply.unsorted)}
    return replace(reply, unsorted="", thinking=False, tags_done=False, **ending)


def _in_reasoning(reply: Reply, rest: str) -> Reply:
    if found := _CLOSING.search(rest):
        return _closed(reply, extended(reply.reasoning, rest[: found.start()]), rest[found.end() :])
    end = _start_of_partial_tag(rest)
    return replace(reply, reasoning=extended(reply.reasoning, rest[:end]), unsorted=rest[end:])


def _in_answer(reply: Reply, rest: str) -> Reply:
    last_char = reply.text[-1][-1] if reply.text else " "
    if not (found := _AT_LINE_START.search(last_char + rest)):
        end = _start_of_partial_tag(rest)
        return replace(reply, text=extended(reply.text, rest[:end]), unsorted=rest[end:])
    before = joined(reply.text) + rest[: found.start()]
    if before.count("```") % 2 or any(tag in before for tag in OPENING):
        return replace(reply, text=extended(reply.text, rest), unsorted="", tags_done=True)
    reasoning = extended(reply.reasoning, f"\n\n{before}" if reply.reasoning else before)
    return _closed(reply, reasoning, rest[found.end() - 1 :])


def _closed(reply: Reply, reasoning: Text, answer: str) -> Reply:
    return replace(reply, reasoning=reasoning, text=paged(answer), unsorted="", thinking=False, tags_done=True)


def _start_of_partial_tag(text: str) -> int:
    start = text.rfind("<", -max(map(len, CLOSING)))
    return start if start >= 0 and any(tag.startswith(text[start:]) for tag in CLOSING) else len(text)
