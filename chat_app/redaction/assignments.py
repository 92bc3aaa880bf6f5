"""Finds each secret's name in a text, and where its value begins. `extents` finds where the value ends."""

import re
import string
from collections.abc import Iterator

from chat_app.redaction import extents
from chat_app.redaction.extents import Assignment, Syntax
from chat_app.redaction.match import Match
from chat_app.redaction.names import HINT, MAX_NAME_CHARS, Kind, kind_of

LOOKBEHIND = 120

_NAME_END = re.compile(rf"(?:{HINT})[a-z0-9_.-]{{0,40}}+")
_NAME_CHARS = string.ascii_letters + string.digits + "_.-"
_WORD_BEFORE = re.compile(r"(?<![\w.-])[A-Za-z]{2,12} \Z")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/%]{20}")

_QUOTE = r"\\?[\"'`]"
_SPACE = r"[ \t]{0,200}+"
_TYPE = r"[&A-Za-z][\w.\[\]<>|&', ]{1,60}?"
_STRING = rf"(?=[bru]?{_QUOTE})"
_NEXT_LINE = rf"(?:{_SPACE}\r?\n{extents.MARGIN})?{_SPACE}"


def _syntax(name: Syntax, before: str, after: str) -> tuple[Syntax, re.Pattern[str], re.Pattern[str]]:
    return name, re.compile(rf"(?:{before})\Z", re.I), re.compile(after, re.I)


# What stands before the name, and between it and the value. The first that fits decides.
_SYNTAXES = [
    _syntax("default", r"\$\{", r":?[-=]"),  # ${DB_PASSWORD:-…}
    _syntax("=", "", rf"\??{_SPACE}:{_SPACE}(?:{_TYPE} = {_SPACE}|str(?:ing)?={_STRING})"),  # password: str = …
    _syntax("=", "", rf"(?:{_QUOTE}\]?|\]|\[\d*\]| string)?{_SPACE}(?:=>(?=[\s\"'])|[:?]=|=(?!=+[\s\"'])){_SPACE}"),
    _syntax(":", r"(?:\*\*|__)[\w ]*", rf"(?:(?:\*\*|__) ?[:：]|[:：](?:\*\*|__)){_SPACE}"),  # **Password:** …
    _syntax(":", "", rf"(?:{_QUOTE})?{_SPACE}[:：](?!:){_SPACE}"),
    # Kubernetes, ECS and Terraform; .NET's <add key= value=>; Hadoop's XML and property lists.
    _syntax(
        ":",
        rf"(?:name|key)(?:{_QUOTE})? *[:=] *(?:{_QUOTE})?",
        rf"(?:{_QUOTE})?,?{_NEXT_LINE}(?:{_QUOTE})?[a-z]{{0,9}}value(?:{_QUOTE})?{_SPACE}[:=]{_SPACE}",
    ),
    _syntax("element", r"<(?:name|key)>", rf"</(?:name|key)>{_NEXT_LINE}<(?:value|string)>"),
    _syntax("element", r"<(?:\w+:)?", r"(?: [^<>\n]{0,200})?(?<!/)>"),
    _syntax("element", rf"<\w+ [^<>]*(?:name|key)={_QUOTE}", rf"{_QUOTE}>"),
    _syntax("=", rf"(?:env|get|set|put|define|header)\w*\( ?{_QUOTE}", rf"{_QUOTE}, ?(?:default=)?{_STRING}"),
    _syntax("=", rf"(?:env|environ\.get)\({_QUOTE}|[=(:] ?", rf"(?:{_QUOTE}\))? (?:or|\|\||\?\?) {_STRING}"),
    _syntax("option", r"(?-i:\bENV|setenv|setx|config(?:ure)? set) +|(?:^|\s)--?", r"[ \t]{1,200}+(?!-)"),
    _syntax("=", rf"{_QUOTE}--", rf"{_QUOTE}, ?{_STRING}"),  # ["--password", "…"]
    _syntax("=", r"\b(?:with|encrypted|login|define) ", rf"[ \t]{{1,200}}+{_STRING}"),  # SQL and C
    _syntax("word", rf"^{extents.MARGIN}", r"[ \t]{1,200}+(?=\S{1,200}+[ \t\r]*(?:\n|\Z))"),  # redis.conf and .netrc
    _syntax("word", r"\| +[*`]*(?:\w+ )*", r"[*`]* +\| +"),  # a row of a Markdown table
]
# A name that ends its line may have its value on the next.
_ENDS_LINE = re.compile(rf"(?:{_QUOTE}|</\w+>)?,?{_SPACE}\r?\n")


def assignments(text: str, lowered: str, is_command: bool) -> Iterator[Match]:
    position = 0
    while hint := _NAME_END.search(lowered, position):
        start, position = max(0, hint.start() - LOOKBEHIND), hint.end()
        start = max(start, text.rfind("\n", start, hint.start()) + 1)
        before = text[start : hint.start()].rstrip(_NAME_CHARS)
        name = text[start + len(before) : position]
        if before.endswith("\\") and name.startswith(("n", "t")):  # an escape, in a text that was not decoded
            before, name = before + name[0], name[1:]
        bare = name.lstrip("-")
        before += name.removesuffix(bare)
        if kind := _kind(before, bare[-MAX_NAME_CHARS:]):
            end, secret = _read(text, position, before, bare, kind, is_command)
            yield Match(start, end, secret)
            position = secret[1] if secret else position
        elif kind_of(bare[-MAX_NAME_CHARS:]):  # only the word before it makes it harmless
            yield Match(start, position)


def _kind(before: str, name: str) -> Kind | None:
    """A name of one word may be the end of a label, such as "API key"."""
    label = _WORD_BEFORE.search(before[-14:]) if name.isalpha() and name.lower() != "pass" else None
    return kind_of(f"{label[0]}{name}" if label else name)


def _read(text: str, at: int, before: str, name: str, kind: Kind, is_command: bool) -> extents.Reading:
    if kind is Kind.RANDOM and not _LONG_RUN.search(text, at, end := extents.line_end(text, at)):
        return end, None  # most of code's `key`s end here, which saves time
    for syntax, leads, separates in _SYNTAXES:
        if (separator := separates.match(text, at)) and leads.search(before):
            return extents.read(Assignment(text, separator.end(), before, name, separator[0], syntax, kind, is_command))
    return extents.line_end(text, at, lines=2 if _ENDS_LINE.match(text, at) else 1), None
