"""The user's answer to a turn's interrupts. It is kept as the text of the prompt that resumes the run."""

import hashlib
from collections.abc import Iterable

import msgspec

from chat_app.fold.messages import Value
from chat_app.fold.turn import Turn

REPLY, REPLY_AS_JSON, CONTINUE = "reply", "reply_json", "continue"


class Decision(Value, frozen=True):
    """One for each action, and one for each interrupt that has no actions. `text` is a message or edited arguments."""

    kind: str
    text: str = ""


def pause_id(turn: Turn) -> str:
    """Names what a turn asks. An interrupt's id alone does not: a graph that asks again may use the same one."""
    return "resume-" + hashlib.sha256(msgspec.json.encode((turn.key, turn.interrupts))).hexdigest()[:32]


def written(decisions: Iterable[Decision]) -> str:
    """Readable where only the prompt's text shows, as in an export. Indenting keeps the decisions apart."""
    return "\n".join(
        f"{each.kind}: {each.text}".replace("\n", "\n  ") if each.text else each.kind for each in decisions
    )


def read(text: str) -> list[Decision]:
    entries: list[list[str]] = []
    for line in text.split("\n") if text else ():
        if entries and line.startswith("  "):
            entries[-1].append(line[2:])
        else:
            entries.append([line])
    return [Decision(*"\n".join(lines).split(": ", 1)) for lines in entries]
