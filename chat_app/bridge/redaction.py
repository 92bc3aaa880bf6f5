"""Masks secrets in tool arguments, tool results and errors. docs/data.md lists what is covered."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

MASK = "[redacted]"
MAX_DEPTH = 64
# A secret is assumed to be shorter than this, so words further back in an unfinished line can be let go.
HOLD = 2048

_NAME = (
    r"(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)[_-]?key|authorization|cookie|credentials?)"
)
_SECRET_NAME = re.compile(rf"{_NAME}$", re.IGNORECASE)
_NAME_HINTS = ("pass", "secret", "token", "key", "authorization", "cookie", "credential")
# What stands after such a name in source code: a type, a keyword, a call, an attribute or a shell variable.
_CODE = (
    r"(?:str|[sS]tring|bytes|int|bool(?:ean)?|None|null|nil|undefined|[tT]rue|[fF]alse|await|new)(?=[\s,;)}\]]|\Z)"
    r"|[a-z_][A-Za-z_.]{0,80}[(\[]|(?:self|this|process|settings|config)\.[A-Za-z_]|\$[{(]|\$[A-Z_]+(?=[\s,;]|\Z)"
)
_VALUE = (
    r"""(?P<quote>\\?["'])?"""
    rf"""(?P<secret>(?(quote)(?:(?!(?P=quote))\\?[^\r\n])+|(?!{_CODE})[^\s"',;&=\\][^\s"',;&]*))"""
)

# Each pattern runs only where one of its hints occurs. The group named "secret" is what gets masked.
_PATTERNS = [
    (
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----"
        r"[^-]{0,8000}(?:-(?!----)[^-]{0,8000}){0,20}(?:-----END [A-Z ]{0,50}-----)?)",
    ),
    (("://",), r"://[^\s/:@]{0,200}:(?P<secret>[^\s/]{1,500})@"),
    (("bearer ",), r"(?i:bearer) +(?P<secret>(?=[a-zA-Z]*(?:[\d_=]|[.~+/-]\w))[\w.~+/=-]{12,})"),
    (("authorization", "cookie"), r"""(?i:authorization|cookie)\\?["']?: *\\?["']?(?P<secret>[^\r\n"'\\]+)"""),
    (_NAME_HINTS, rf"""(?i:{_NAME})\\?["']?[ \t]{{0,8}}[:=][ \t]{{0,8}}{_VALUE}"""),
    (("--",), rf"--(?:[a-z]{{1,20}}-){{0,3}}{_NAME} (?!-){_VALUE}"),
    (("sk-", "sk_", "rk_"), r"\b(?P<secret>sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{12,})"),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\b(?P<secret>(?:gh[pousr]|github_pat)_\w{20,})"),
    (("glpat-", "xox", "hf_", "tvly-"), r"\b(?P<secret>(?:glpat-|xox[abprs]-|tvly-)[\w-]{10,}|hf_[A-Za-z0-9]{30,})"),
    (("akia", "asia", "aiza"), r"\b(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35})"),
    (("eyj",), r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
]
_COMPILED = [(hints, re.compile(pattern, re.ASCII)) for hints, pattern in _PATTERNS]
_HOST_FOLDER = re.compile(r"(?<![\w/.:-])(?:/[^\s/\"']{1,100}){0,16}/threads/[\w-]{1,64}/user-data")
_UP_TO_A_BREAK = re.compile(r".*[^\w./:@+=~-]", re.ASCII)
_VIRTUAL_FOLDER = "/mnt/user-data"


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        lines = {line.strip() for secret in secrets for line in secret.splitlines()} - {""}
        self._patterns = list(_COMPILED)
        if lines:
            listed = "|".join(map(re.escape, sorted(lines, key=len, reverse=True)))
            self._patterns.append((("",), re.compile(f"(?P<secret>{listed})")))

    def text(self, text: str) -> str:
        pieces, position = [], 0
        for start, end in sorted(match.span("secret") for match in self._matches(text)):
            if start >= position:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        text = "".join(pieces) + text[position:]
        return _HOST_FOLDER.sub(_VIRTUAL_FOLDER, text) if "/threads/" in text else text

    def value(self, value: Any, name: str = "", depth: int = 0) -> Any:
        """Redact decoded JSON; `name` is the key that `value` stands under."""
        if depth > MAX_DEPTH or (is_secret_name(name) and value not in (None, "", True, False)):
            return MASK
        match value:
            case str():
                return self.text(value)
            case list():
                return [self.value(each, "", depth + 1) for each in value]
            case dict():
                return {self.text(key): self.value(each, key, depth + 1) for key, each in value.items()}
        return value

    def settled_length(self, growing: str) -> int:
        """How much of a text can be redacted now with the same result whatever is appended to it."""
        cut = growing.rfind("\n") + 1
        if len(growing) - cut > 2 * HOLD:
            between = _UP_TO_A_BREAK.match(growing, cut, len(growing) - HOLD)
            cut = between.end() if between else cut
        if not cut:
            return 0
        spans = [match.span() for match in (*self._matches(growing), *_HOST_FOLDER.finditer(growing))]
        for start, end in sorted(spans, reverse=True):
            # A key block that reaches the end may be in the middle of its closing line.
            if start < cut and (cut <= end or (growing.startswith("-----BEGIN", start) and end >= len(growing) - 60)):
                cut = start
        return cut

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        lowered = text.lower()
        for hints, pattern in self._patterns:
            if any(hint in lowered for hint in hints):
                yield from pattern.finditer(text)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name[-40:]))
