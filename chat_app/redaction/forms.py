"""Secrets that are known by the form around them, with no name that is assigned to."""

import re
from collections.abc import Iterator

from chat_app.redaction.match import Match
from chat_app.redaction.names import Kind
from chat_app.redaction.values import is_secret

# A command's options, which may go on over several lines.
_OPTIONS = r"(?:\\\r?\n|(?! \| | && ).){0,1000}"
_ARGUMENT = r"""(?:(?P<quote>\\?["'])(?P<quoted>(?:(?!(?P=quote)).)+)|(?P<secret>[^\s"'-][^\s"']*))"""

# Each pattern runs only where one of its hints occurs. The group "secret" or "quoted" is what gets masked.
_FORMS = [
    (
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----[^-]{0,8000}(?:-(?!----)[^-]{0,8000}){0,20}"
        r"(?:-----END [A-Z ]{0,50}-----)?)(?:-[-A-Z ]{0,60}\Z)?",  # its last line may be on its way
    ),
    (
        ("://",),
        r"://(?P<web>(?<=http://)|(?<=https://))?+(?!git@)[^\s/:\[?#\"']{0,200}:"
        r"(?!\$?\{\w+\}/|\d{1,5}(?(web)[/?#]|(?:/\w*)?\?))"  # a port
        r"(?P<secret>(?:(?!://)[^\s\"@])*+(?:@(?:(?!://|\?\w+=|/@)[^\s\"'@])*+)*)@",  # it may hold an "@"
    ),
    (("bearer ",), r"(?i:bearer) +(?P<secret>(?=[a-zA-Z]*(?:[\d_=]|[.~+/-]\w))[\w.~+/=-]{12,})"),
    (("eyj",), r"(?<![\w-])(?P<secret>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    # What Kingfisher lacks: the prefix of every OpenAI-compatible server, Tavily, and an AWS key's id on its own.
    (("sk-", "tvly-", "akia", "asia"), r"\b(?P<secret>(?:sk|tvly)-[\w-]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16})"),
    (("identified ",), rf"(?:IDENTIFIED (?:WITH \w{{1,40}} )?BY|' identified by) (?=\\?[\"']){_ARGUMENT}"),
    (("machine ",), r"\bmachine \S{1,200} login \S{1,200} password (?P<secret>\S+)"),
    (("密码", "密钥", "口令", "令牌"), r"(?:密码|密钥|口令|令牌)\*{0,2}[:：=]\*{0,2} ?`?(?P<secret>[!-_a-~]{3,})"),
]
# Programs that take a password in an option whose name does not say so.
_PROGRAMS = [
    (
        ("curl ",),
        r"""\s(?:-[a-zA-Z]{0,5}[uU] ?|--(?:proxy-)?user[ =])(?P<quote>\\?["'])?[^\s:"']{0,200}:"""
        r"""(?(quote)(?P<quoted>(?:(?!(?P=quote)).)+)|["']?(?P<secret>[^\s"']+))""",
    ),
    (("mysql ", "mysqldump ", "mysqladmin ", "mariadb "), rf"\s-p{_ARGUMENT}"),
    (("sshpass ", "docker login "), rf"\s-p (?!\d{{1,5}}\s){_ARGUMENT}"),
    (("redis-cli ",), rf"\s-a {_ARGUMENT}"),
]
_HINTED_FORMS = [(hint, re.compile(pattern, re.ASCII)) for hints, pattern in _FORMS for hint in hints]
_COMPILED_PROGRAMS = [
    (names, re.compile(f"(?:{'|'.join(names)}){_OPTIONS}"), re.compile(option)) for names, option in _PROGRAMS
]
_PROGRAM = re.compile("|".join(name for names, _ in _PROGRAMS for name in names))


def forms(text: str, lowered: str) -> Iterator[Match]:
    for pattern in {pattern for hint, pattern in _HINTED_FORMS if hint in lowered}:
        yield from map(_match, pattern.finditer(text))
    if _PROGRAM.search(text):
        for _, command, option in _COMPILED_PROGRAMS:
            for found in command.finditer(text):
                yield Match(*found.span())
                yield from map(_match, option.finditer(text, *found.span()))


def _match(found: re.Match[str]) -> Match:
    group = "secret" if found["secret"] is not None else "quoted"
    return Match(*found.span(), found.span(group) if is_secret(Kind.PASSWORD, found[group]) else None)
