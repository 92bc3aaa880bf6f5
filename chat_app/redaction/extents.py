"""Where a value ends, in each syntax."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from chat_app.redaction.match import MASK, Span
from chat_app.redaction.names import Kind
from chat_app.redaction.values import (
    JUDGED_CHARS,
    is_description,
    is_expression,
    is_secret,
    is_variable,
    names_a_secret,
)

# How far the text was read, and the secret in it.
Reading = tuple[int, Span | None]
# As in `name = …`, `name: …`, `<name>…`, `${name:-…}`, `--name …` and `name …`.
Syntax = Literal["=", ":", "element", "default", "option", "word"]

MAX_STRING_CHARS = 16_000  # of a string that runs over several lines
# What a viewer, grep or a diff puts before a line, then indentation and the marks of lists and comments.
_GUTTER = r"(?:(?:[\w./-]{1,80}[:-])? {0,8}\d{1,7}[\t:|→-]|[\w./-]{1,80}\.\w{1,10}:)?"
MARGIN = rf"{_GUTTER}[-+*>#; \t]{{0,200}}+"
_INDENT = re.compile(r"(?P<indent>(?:[-+](?=\w+:))?(?:[-+>]?[ \t]){0,200})")
_MARGIN = re.compile(_GUTTER + _INDENT.pattern)
_STARTS_LINE = re.compile(rf"{MARGIN}(?:export |\*\*|__)?(?:[A-Z][A-Za-z]* (?:(?!the )[A-Za-z]+ ){{0,2}})?")
_DECLARES = re.compile(
    r"(?:\b(?:const|let|var|val|final|local|String|if|elif|not|while|lambda|case|param) |[$\[][\"']?)\Z"
)

_OPENING = re.compile(
    r"(?:(?:Secret\w{0,5}|Field|String::from|\[\]byte)\((?:default=)?)?(?:[bBrRuUfF]{1,2}|[@$L])?"
    r"""(?P<quote>\"{3}|'{3}|\\?["']|`|“)"""
)
_STRINGS = {
    '"': r'(?:[^"\\\n]|\\.|""|"(?=\w)|\\)*+',
    "'": r"(?:'\\''|[^'\\\n]|\\.|''|'(?=\w)|\\)*+",
    '\\"': r'(?:\\\\\\"|(?!\\").)*+',
    "\\'": r"(?:(?!\\').)*+",
    "`": r"[^`\n]*+",
    "“": r"[^”\n]*+",
}
_STRING = {quote: re.compile(pattern) for quote, pattern in _STRINGS.items()}
_AFTER_STRING = re.compile(r"[\s,;:.+%)\]}]|\Z")
_BLOCK_HEADER = re.compile(r"(?:[|>][-+]?\d?[-+]?)?[ \t]*(?:# .{0,200})?\r?(?:\n|\Z)")
_STRING_BELOW = re.compile(rf"\(?[ \t]*\r?\n{MARGIN}(?=[\"'].{{0,2000}}[\"'][,;)]*\r?(?:\n|\Z))")
_MAPPING = re.compile(r"\S*:(?:\s|$)|[\"'].*[\"']:")
_ELEMENT = re.compile(r"\s{0,200}+(?P<value><!\[CDATA\[.{0,2000}?\]\]>|[^<\n]*[^<\s])\s{0,200}+</")

# Inside a line, a value also ends with the string that it stands in.
_INLINE = r"""(?!\\[nr]|\\?["'`](?:[\s,;:.)\]}>]|[^\0-~]|\Z)|[，。；、）])"""
_TO_LINE_END = re.compile(r".*")
_WORD = re.compile(r"\S*+")
_LINE = re.compile(r"(?:\S++|[ \t]++(?=[^\s#]))*+")
_INLINE_WORD = re.compile(rf"(?:{_INLINE}(?![,;.](?:\s|\Z))\S)*+")
_INLINE_WORDS = re.compile(rf"(?:{_INLINE}(?![,;.](?:\s|\Z))\S| (?![\w-]{{1,80}}[:=]|[\s(#|&]|\Z))*+")
_INLINE_HEADER = re.compile(rf"(?:{_INLINE}[^\r\n])*+")
_ARGUMENT = re.compile(rf"(?:{_INLINE}(?!,(?:\s|\Z|[\w\"']{{1,80}}[:=])|[)\]}}](?!\w))\S)*+")
_SHELL_WORD = re.compile(rf"(?:{_INLINE}(?!\$\()[^\s;&|`])*+")
_QUERY_VALUE = re.compile(r"[^\s&#\"'<>)\]\\]*+")
_CONNECTION_VALUE = re.compile(rf"(?:{_INLINE}[^;\r\n]){{0,200}}+(?=;)|(?:{_INLINE}[^;\s])*+")
_DEFAULT_VALUE = re.compile(r"[^}\s]*+")
_ONLY_WORDS = re.compile(r"\S++(?: \w++)++[ \t\r]*+(?: #.*)?")
_SUBSTITUTION = re.compile(r"(?:\$\(|`)[a-z][\w-]+[ )]|\{[a-z_]+(?:\.[a-z_]+)*(?:!r)?[(}]")
_ENDS_STATEMENT = re.compile(r"[,;:)\]}]++(?:\s|$)")


@dataclass(frozen=True)
class Assignment:
    text: str
    at: int  # where the value begins
    before: str  # the name's line up to the name
    name: str
    separator: str
    syntax: Syntax
    kind: Kind
    is_command: bool

    @cached_property
    def starts_line(self) -> bool:
        """But for a margin, `export` or the first words of a label."""
        return bool(_STARTS_LINE.fullmatch(self.before.rpartition("\\n")[2])) or "\n" in self.separator

    @property
    def is_environment(self) -> bool:
        return self.separator == "=" and self.name.isupper()

    @cached_property
    def in_brackets(self) -> bool:
        is_open = sum(map(self.before.count, "([{")) > sum(map(self.before.count, ")]}"))
        return is_open or (self.before.startswith("  ") and self.before.endswith(", "))  # opened on an earlier line

    @property
    def margin(self) -> re.Match[str]:
        """Of the line that the value begins on."""
        return _match(_MARGIN, self.separator.rpartition("\n")[2] if "\n" in self.separator else self.before, 0)


def read(found: Assignment) -> Reading:
    text, at = found.text, found.at
    if text.startswith(MASK, at):  # the log is redacted again when it is read
        return at + len(MASK), None
    if found.syntax == "element":
        element = _ELEMENT.match(text, at)
        return _judged(found, *element.span("value"), element.end()) if element else (line_end(text, at, 3), None)
    if opening := _OPENING.match(text, at):
        return _quoted(found, opening)
    if below := _STRING_BELOW.match(text, at):
        is_docstring = found.syntax == ":" and not found.starts_line and found.separator[0] not in "\"'"
        return (line_end(text, at, 2), None) if is_docstring else read(replace(found, at=below.end()))
    if header := _BLOCK_HEADER.match(text, at):
        return _block(found, header) if found.syntax == ":" and found.starts_line else (line_end(text, at, 2), None)
    return _unquoted(found)


def line_end(text: str, at: int, lines: int = 1) -> int:
    """The end of so many lines, as far as they are ever read."""
    for _ in range(lines):
        end = text.find("\n", at, at + JUDGED_CHARS)
        if end < 0:
            return min(len(text), at + JUDGED_CHARS)
        at = end + 1
    return at - 1


def _quoted(found: Assignment, opening: re.Match[str]) -> Reading:
    text, quote, start = found.text, opening["quote"], opening.end()
    # In `input("Password: ")`, the quote closes a string.
    lead = found.before + found.separator
    is_in_string = (lead.count(quote) - lead.count(f"\\{quote}")) % 2
    if is_in_string and _AFTER_STRING.match(text, start):
        return line_end(text, start), None
    pattern = _STRING.get(quote)
    end = _end(pattern, text, start, start + JUDGED_CHARS) if pattern else start
    if not pattern or (text.startswith("\n", end) and found.starts_line):
        close = text.find(quote, end, start + MAX_STRING_CHARS)
        if close >= 0:
            return _judged(found, start, close, close + len(quote))
        return min(len(text), start + MAX_STRING_CHARS), _judged(found, start, _end(_LINE, text, start), 0)[1]
    if not is_secret(found.kind, text[start:end]):
        return line_end(text, start), None
    end = _end(pattern, text, start)
    return max(end, line_end(text, start)), (start, end)


def _block(found: Assignment, header: re.Match[str]) -> Reading:
    """YAML's: the lines below that are indented further than the name."""
    text, position = found.text, header.end()
    indent, margins = len(found.margin["indent"]), _MARGIN if found.margin.start("indent") else _INDENT
    is_literal = header[0].startswith(("|", ">"))
    start = end = 0
    while position < len(text):
        margin = _match(margins, text, position)
        depth, content = len(margin["indent"]), margin.end()
        stop = _end(_TO_LINE_END, text, content)
        line = text[content:stop].rstrip()
        if not is_literal and not start and not _is_scalar(found.kind, line[:JUDGED_CHARS]):
            return stop, None
        if line and depth <= indent:
            return stop, (start, end) if start else None
        if line:
            start, end = start or content, content + len(line)
        position = stop + 1
    return len(text), (start, end) if start else None


def _is_scalar(kind: Kind, line: str) -> bool:
    return not _MAPPING.match(line) and not is_expression(line) and not is_description(line) and is_secret(kind, line)


def _unquoted(found: Assignment) -> Reading:
    text, at = found.text, found.at
    read_to = line_end(text, at, 2 if text.startswith(("(\n", "(\r"), at) else 1)
    line = text[at : line_end(text, at)].rstrip()
    pattern = _value_pattern(found, line)
    value = line[: _end(pattern, line, 0)]
    kind = Kind.KEY if found.kind in (Kind.PASSWORD, Kind.TOKEN) and _is_prose(found) else found.kind
    # After a colon, the words that follow tell a description from a value.
    words = line[: _end(_INLINE_WORDS, line, 0)] if found.syntax == ":" and not found.in_brackets else ""
    words = max(value, words, key=len)
    if not value.strip() or _is_code(found, value, line) or is_description(words) or not is_secret(kind, words):
        return read_to, None
    end = _end(pattern, text, at)
    return max(end, read_to), (at, end)


def _value_pattern(found: Assignment, line: str) -> re.Pattern[str]:
    before, is_glued = found.before, found.separator == "="
    has_spaces = found.kind in (Kind.PASSWORD, Kind.HEADER) or (
        found.kind is Kind.TOKEN and line.partition(" ")[0].isalpha()
    )
    if found.syntax == "default":
        return _DEFAULT_VALUE
    if is_glued and before.endswith(("?", "&", "&amp;")):
        return _QUERY_VALUE
    if found.is_command and (is_glued or found.syntax == "option") and (" " in line or not found.starts_line):
        return _SHELL_WORD  # whoever approves a command has to see the rest of it
    if is_glued and before.endswith(";") and "=" in before:
        return _CONNECTION_VALUE
    if found.starts_line and "\\n" not in before and found.syntax != "option":
        if found.is_environment:  # a command may follow it
            return _LINE if "PASS" in found.name and _ONLY_WORDS.fullmatch(line) else _WORD
        return _LINE if has_spaces else _WORD
    if found.kind is Kind.HEADER:
        return _INLINE_HEADER
    if found.in_brackets and not found.starts_line:
        return _ARGUMENT
    return _INLINE_WORDS if has_spaces and not is_glued and found.syntax in (":", "=") else _INLINE_WORD


def _is_prose(found: Assignment) -> bool:
    """Where a sentence could as well go on, as in "the secret: stir well"."""
    if found.syntax != ":" or found.starts_line:
        return found.syntax == "word"
    return found.separator.endswith(":") or (found.name.isalpha() and "pass" not in found.name.lower())


def _is_code(found: Assignment, value: str, line: str) -> bool:
    if found.syntax == "default":
        return False
    if _SUBSTITUTION.match(line):
        return True
    word = value.split(maxsplit=1)[0]
    name = word.rstrip(",;:)]}")
    is_statement = bool(_ENDS_STATEMENT.match(line, len(name)))
    if found.is_environment:
        return word.startswith(("os.environ", "os.getenv", "process.env")) or (line.endswith(",") and is_variable(name))
    if is_expression(value if found.syntax == "word" else line) or names_a_secret(found.kind, name):
        return True
    if not is_variable(name):
        return False
    if is_statement or found.in_brackets or _DECLARES.search(found.before) or found.name.startswith(("self.", "this.")):
        return True
    # Source code assigns inside functions, and an INI file at the start of the line.
    is_nested = len(found.margin["indent"]) > 1 if found.starts_line else found.separator != "="
    return found.syntax == "=" and is_nested and len(word) == _end(_LINE, line, 0)


def _judged(found: Assignment, start: int, end: int, read_to: int) -> Reading:
    value = found.text[start : min(end, start + JUDGED_CHARS)]
    return max(end, read_to), (start, end) if is_secret(found.kind, value) else None


def _end(pattern: re.Pattern[str], text: str, start: int, limit: int | None = None) -> int:
    return _match(pattern, text, start, limit).end()


def _match(pattern: re.Pattern[str], text: str, start: int, limit: int | None = None) -> re.Match[str]:
    found = pattern.match(text, start, limit or len(text))
    assert found, "each of these patterns also matches nothing"
    return found
