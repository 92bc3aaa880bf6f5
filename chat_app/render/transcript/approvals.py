"""Rows for a run that waits for approval or for a reply."""

import json
import re
from dataclasses import dataclass, replace
from typing import Literal

from chat_app.fold import decisions
from chat_app.fold.decisions import CONTINUE, REPLY, Decision
from chat_app.fold.messages import Action, Call, Interrupt, Prompt
from chat_app.fold.turn import Turn
from chat_app.render.files.paths import FileUrls
from chat_app.render.markdown import render_markdown
from chat_app.render.rows import Detail, Row
from chat_app.render.tools import step_of

MAX_CHARS = 100_000  # shown of one request
HIDDEN = "The arguments are hidden on this server."
TOO_LONG = "This is too long to show in full, so part of it is missing here."
MADE = {
    "approve": "Approved",
    "edit": "Edited and approved",
    "reject": "Rejected",
    "respond": "Answered in place of the tool",
    REPLY: "Your reply",
    CONTINUE: "Continued",
}

# Control, zero-width and direction characters could make a command read as another.
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff]")


@dataclass(frozen=True)
class Ask:
    """A tool call to decide on, or (with no `tool`) a request to reply to or a breakpoint."""

    tool: str = ""
    target: str = ""
    blocks: tuple[str, ...] = ()
    details: tuple[Detail, ...] = ()
    caveat: str = ""
    offers: tuple[str, ...] = ()
    editable: str = ""  # the arguments as JSON
    decision: str = ""
    decision_text: str = ""


@dataclass(frozen=True)
class ApprovalRow(Row):
    """`state` is "open", "answered" or "skipped"."""

    id: str
    state: str
    awaited: str
    asks: tuple[Ask, ...]


def approval_rows(turn: Turn, next_prompt: Prompt | None, last: bool, show_details: bool, urls: FileUrls) -> list[Row]:
    if turn.active or not turn.interrupts:
        return []
    state = "open" if last else "answered" if not next_prompt or next_prompt.answers else "skipped"
    asks = [ask for interrupt in turn.interrupts for ask in _asks(interrupt, show_details, urls)]
    if not last:
        made = decisions.read(next_prompt.text) if next_prompt and next_prompt.answers else []
        made = made if len(made) == len(asks) else [Decision("")] * len(asks)
        asks = [_decided(ask, decision, show_details) for ask, decision in zip(asks, made, strict=True)]
    pause = decisions.pause_id(turn)
    return [ApprovalRow(f"a:{pause}", "approval", "question", pause, state, awaited(turn), tuple(asks))]


def awaited(turn: Turn) -> Literal["", "reply", "replies", "approval", "continue"]:
    """What a paused turn's card asks of the user."""
    if turn.active or not turn.interrupts:
        return ""
    if any(each.actions for each in turn.interrupts):
        return "approval"
    if turn.interrupts[0].before:
        return "continue"
    return "reply" if len(turn.interrupts) == 1 else "replies"


def _asks(interrupt: Interrupt, show_details: bool, urls: FileUrls) -> list[Ask]:
    if interrupt.actions:
        return [_action(action, show_details, urls) for action in interrupt.actions]
    if interrupt.before:
        nodes = _visible("\n".join(interrupt.before))
        return [Ask(details=(Detail("", nodes, False),) if nodes else (), offers=(CONTINUE,))]
    text = interrupt.text
    caveat = TOO_LONG if len(text) > MAX_CHARS else ""
    if text.startswith(("{\n", "[\n")):
        return [Ask(details=_details(text), caveat=caveat, offers=(REPLY,))]
    return [Ask(blocks=tuple(render_markdown(text[:MAX_CHARS], urls.resolve)), caveat=caveat, offers=(REPLY,))]


def _action(action: Action, show_details: bool, urls: FileUrls) -> Ask:
    details = _details(action.args)
    ask = Ask(_visible(action.tool), offers=tuple(each for each in action.decisions if each != "edit"))
    if not show_details:
        call = Call("", action.tool, {each.name: (each.text,) for each in details})
        return replace(ask, target=step_of("", call, "waiting", (), show_details=False).target, caveat=HIDDEN)
    ask = replace(ask, details=details, blocks=tuple(render_markdown(action.note[:MAX_CHARS], urls.resolve)))
    if len(action.args) > MAX_CHARS:
        return replace(ask, caveat=TOO_LONG)
    return replace(ask, offers=action.decisions, editable=_visible(action.args) if "edit" in action.decisions else "")


def _decided(ask: Ask, decision: Decision, show_details: bool) -> Ask:
    ask = replace(ask, offers=(), editable="", decision=decision.kind)
    if decision.kind != "edit":
        return replace(ask, decision_text=decision.text)
    return replace(ask, details=_details(decision.text)) if show_details else ask


def _details(encoded: str) -> tuple[Detail, ...]:
    """An object's entries one by one, so that a command or a file reads as it is and not as escaped JSON."""
    try:
        value = json.loads(encoded)
    except (ValueError, RecursionError):
        value = None
    details, room = [], MAX_CHARS
    for name, each in value.items() if isinstance(value, dict) else [("", encoded)]:
        if room <= 0:
            break
        text = each if isinstance(each, str) and each else json.dumps(each, ensure_ascii=False, indent=2)
        details.append(Detail(_visible(name[:room]), _visible(text[:room]), len(text) > room))
        room -= len(name) + len(text)
    return tuple(details)


def _visible(text: str) -> str:
    return _INVISIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
