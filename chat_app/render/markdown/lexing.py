"""Pygments, one line at a time, with the lexer's state carried from line to line."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from pygments.lexer import ExtendedRegexLexer, Lexer, RegexLexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token

from .lines import escape

# Lexers are regular expressions that cannot be interrupted, so only short lines and well-worn lexers are used.
LONGEST_LINE = 400
DEEPEST_STATE = 32
_LANGUAGES = """
    python javascript typescript jsx tsx json html css scss less xml yaml toml ini bash powershell batch fish sql
    c cpp csharp java kotlin scala groovy swift objective-c go rust zig dart ruby php perl lua splus julia matlab
    haskell ocaml fsharp elixir erlang clojure scheme common-lisp diff docker make cmake nginx terraform nixos graphql
    protobuf markdown tex vue solidity verilog nasm fortran properties
"""
_NICKNAMES = {"yml": "yaml", "jsonc": "json", "json5": "json", "svg": "xml", "console": "bash", "env": "bash"}
_NICKNAMES |= dict.fromkeys(("postgresql", "postgres", "mysql", "sqlite", "plsql", "tsql"), "sql")
_CLASSES = {
    Token.Comment: "c",
    Token.Comment.Preproc: "k",
    Token.Comment.PreprocFile: "s",
    Token.Keyword: "k",
    Token.Keyword.Constant: "n",
    Token.Keyword.Type: "t",
    Token.Operator.Word: "k",
    Token.String: "s",
    Token.Number: "n",
    Token.Name.Function: "f",
    Token.Name.Decorator: "f",
    Token.Name.Attribute: "f",
    Token.Name.Class: "t",
    Token.Name.Builtin: "t",
    Token.Name.Exception: "t",
    Token.Name.Tag: "t",
    Token.Generic.Inserted: "s",
    Token.Generic.Deleted: "d",
    Token.Generic.Heading: "k",
    Token.Generic.Subheading: "k",
}

_EMBEDDED = {"script": "javascript", "style": "css"}
_EMBEDDING = re.compile(r"<(script|style)\b[^<>]*>[^<]*$")

Run = tuple[str, str]  # A CSS class, or "" for plain, and its text.


class Span(NamedTuple):
    """A comment or string that a lexer matches whole, and so would miss when shown one line."""

    opener: str
    closer: str
    style: str


_SPANS = (
    Span("/*", "*/", "c"),
    Span("<!--", "-->", "c"),
    Span("--[[", "]]", "c"),
    Span('"""', '"""', "s"),
    Span("'''", "'''", "s"),
    Span("`", "`", "s"),
)


class LexState(NamedTuple):
    stack: tuple[str, ...] = ("root",)
    inside: Span | None = None
    element: str = ""  # The HTML element, script or style, whose language the line is in.


def highlight_line(language: str, line: str, state: LexState) -> tuple[str, LexState]:
    """The line's HTML, without a line break, and the state for the next line."""
    name = _lexer_name(language)
    if name is None or len(line) > LONGEST_LINE:
        return escape(line), state
    runs, state = _lex_page_line(line, state) if name == "html" else _lex_line(name, line, state)
    parts = []
    for style, group in groupby(runs, key=lambda run: run[0]):
        text = escape("".join(text for _, text in group).replace("\n", ""))
        parts.append(f"<i class={style}>{text}</i>" if style and text.strip() else text)
    return "".join(parts), state


def _lex_page_line(line: str, state: LexState) -> tuple[list[Run], LexState]:
    """The HTML lexer leaves a script or style sheet whose closing tag it cannot see."""
    if state.element and f"</{state.element}" not in line:
        runs, after = _lex_line(_EMBEDDED[state.element], line, state)
        return runs, after._replace(element=state.element)
    runs, after = _lex_line("html", line, LexState() if state.element else state)
    opening = None if after.inside else _EMBEDDING.search(line)
    return runs, LexState(element=opening[1]) if opening else after


def _lex_line(name: str, line: str, state: LexState) -> tuple[list[Run], LexState]:
    lexer, spans = _load(name)
    head: list[Run] = []
    if span := state.inside:
        body, closer, line = line.partition(span.closer)
        head = [(span.style, body + closer)]
        if not closer:
            return head, state
    for span in spans:
        if span.opener in line and span.closer not in line.rpartition(span.opener)[2]:
            if span.opener == span.closer and line.count(span.opener) % 2 == 0:
                continue
            # Whether it really opens here, and is not quoted, shows once it is closed.
            runs, stack = _lex(lexer, f"{line}\n{span.closer}\n", state.stack)
            within, after = _split_runs(runs, len(line))
            if after[0][0] == span.style == within[-1][0] and _spans_break(runs, span):
                return head + within, LexState(stack, span)
    runs, stack = _lex(lexer, line + "\n", state.stack)
    return head + runs, LexState(stack)


def _split_runs(runs: list[Run], length: int) -> tuple[list[Run], list[Run]]:
    for index, (style, text) in enumerate(runs):
        if length < len(text):
            before = [(style, text[:length])] if length else []
            return runs[:index] + before, [(style, text[length:]), *runs[index + 1 :]]
        length -= len(text)
    return runs, []


def _spans_break(runs: list[Run], span: Span) -> bool:
    """Whether one token holds both the line break and the closer after it."""
    return any(style == span.style and "\n" + span.closer in text for style, text in runs)


def _lex(lexer: Lexer, text: str, stack: tuple[str, ...]) -> tuple[list[Run], tuple[str, ...]]:
    tokens: Iterable[tuple[int, Any, str]]
    if isinstance(lexer, RegexLexer) and not isinstance(lexer, ExtendedRegexLexer):
        tokens, stack = _run_rules(lexer, text, list(stack))
    else:
        tokens = lexer.get_tokens_unprocessed(text)
    runs = [(_style(kind), value) for _, kind, value in tokens if value]
    intact = "".join(value for _, value in runs) == text
    return runs if intact else [("", text)], stack


def _run_rules(lexer: Any, text: str, stack: list[str]) -> tuple[list[tuple[int, Any, str]], tuple[str, ...]]:
    """Apply a RegexLexer's rules. Its own loop does not give back the state that it ends in."""
    tokens, position, rules = [], 0, lexer._tokens
    for _ in range(4 * len(text) + DEEPEST_STATE):
        for matcher, action, move in rules[stack[-1]]:
            if match := matcher(text, position):
                if callable(action):
                    tokens.extend(action(lexer, match))  # pyright: ignore[reportArgumentType]
                elif action is not None:
                    tokens.append((position, action, match[0]))
                position = match.end()
                if move is not None:
                    _move(stack, move)
                break
        else:
            if position >= len(text):
                break
            if text[position] == "\n":
                stack = ["root"]
            tokens.append((position, Token.Text, text[position]))
            position += 1
        if position >= len(text):
            break
    return tokens, tuple(stack) if len(stack) < DEEPEST_STATE else ("root",)


def _move(stack: list[str], move: int | str | tuple[str, ...]) -> None:
    if isinstance(move, int):
        del stack[max(len(stack) + move, 1) :]
        return
    for step in (move,) if isinstance(move, str) else move:
        if step != "#pop":
            stack.append(stack[-1] if step == "#push" else step)
        elif len(stack) > 1:
            stack.pop()


@cache
def _style(kind: Any) -> str:
    return "" if kind is None else _CLASSES.get(kind) or _style(kind.parent)


@cache
def _load(name: str) -> tuple[Lexer, list[Span]]:
    lexer = get_lexer_by_name(name)
    samples = ((span, _lex(lexer, f"{span.opener} a\n{span.closer}\n", ("root",))[0]) for span in _SPANS)
    return lexer, [span for span, runs in samples if _spans_break(runs, span)]


@cache
def _catalogue() -> list[tuple[str, tuple[str, ...], tuple[str, ...]]]:
    known = {aliases[0]: (aliases, patterns) for _, aliases, patterns, _ in get_all_lexers(plugins=False) if aliases}
    return [(name, *known[name]) for name in _LANGUAGES.split() if name in known]


@lru_cache(256)
def _lexer_name(language_or_filename: str) -> str | None:
    filename = language_or_filename.rpartition("/")[2]
    word = filename.lower()
    if not word:
        return None
    extension = word.rpartition(".")[2]
    by_alias = (name for name, aliases, _ in _catalogue() if word in aliases)
    by_file = (
        name
        for name, _, patterns in _catalogue()
        if any(fnmatchcase(filename, pattern) or pattern == f"*.{extension}" for pattern in patterns)
    )
    return next(by_alias, None) or _NICKNAMES.get(extension) or next(by_file, None)
