"""A thread as a document: what the user and the agent said to each other, without reasoning or the work of tools."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import msgspec

from chat_app.fold.messages import Prompt, Reply
from chat_app.fold.turn import Turn
from chat_app.languages import ENGLISH, Language
from chat_app.render.tools import presented_paths

UNTITLED = "Chat"
MAX_NAME_BYTES = 120
SPEAKERS = {"user": "You", "assistant": "Agent"}
UNFINISHED = {
    "running": "The agent was still working.",
    "stopping": "The run was stopped.",
    "stopped": "The run was stopped.",
    "cut_short": "The answer was cut short.",
    "failed": "The run failed.",
}


class Said(msgspec.Struct, omit_defaults=True):
    role: str
    text: str
    files: tuple[str, ...] = ()


class ExportedTurn(msgspec.Struct):
    status: str
    started_at: datetime | None
    messages: list[Said]


def as_json(thread_id: str, title: str, turns: Sequence[Turn]) -> bytes:
    document = {"id": thread_id, "title": title, "turns": [_exported(turn) for turn in turns]}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def as_markdown(title: str, turns: Sequence[Turn], language: Language = ENGLISH) -> str:
    t = language.t
    parts, speaker = [f"# {_literal(' '.join(title.split())) or t(UNTITLED)}"], ""
    for turn in map(_exported, turns):
        for said in turn.messages:
            if said.role == "user" or said.role != speaker:
                parts.append(f"## {t(SPEAKERS[said.role])}")
            speaker = said.role
            parts += [_as_typed(said.text) if said.role == "user" else _closed(said.text)]
            parts += ["\n".join("- " + t("File: {name}", name=_literal(name)) for name in said.files)]
        if turn.status in UNFINISHED:
            parts.append(f"*{t(UNFINISHED[turn.status])}*")
    return "\n\n".join(filter(None, parts)) + "\n"


def file_stem(title: str) -> str:
    """Letters and digits of any script, so that it is a plain name on every system."""
    words = "-".join(re.findall(r"\w+", title)).encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip("-")
    is_device = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", words, re.IGNORECASE)
    return f"{UNTITLED}-{words}" if is_device else words or UNTITLED


def _exported(turn: Turn) -> ExportedTurn:
    at = turn.started_at or (turn.prompt.at if turn.prompt else 0)
    messages = [said for key in turn.order for said in _said(turn.messages[key]) if said.text or said.files]
    return ExportedTurn(turn.status, datetime.fromtimestamp(int(at), UTC) if at else None, messages)


def _said(message: Prompt | Reply) -> Iterator[Said]:
    if isinstance(message, Prompt):
        yield Said("user", message.text, tuple(each.name for each in message.files))
    elif not message.failure:
        files = tuple(path.rpartition("/")[2] for call in message.calls for path in presented_paths(call))
        yield Said("assistant", "".join(message.text).strip("\n").rstrip(), files)
        for question in (call.result.question for call in message.calls if call.result):
            if question:
                yield Said("assistant", question.text)


def _literal(line: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|~]", r"\\\g<0>", " ".join(line.splitlines()))


def _as_typed(text: str) -> str:
    """The user's words are not Markdown. Whatever could be read as such goes in a fence."""
    if not re.search(r"[\\`*_\[<&#|~\r\n]|^[\s>+=-]", text):
        return text
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _closed(text: str) -> str:
    """An answer that was cut off inside a code block must not swallow the rest of the file."""
    fence = ""
    for mark, rest in re.findall(r"^(`{3,}(?=[^`\n]*$)|~{3,})(.*)$", text, re.MULTILINE):
        if not fence:
            fence = mark
        elif mark.startswith(fence) and not rest.strip():
            fence = ""
    return f"{text}\n{fence}" if fence else text
