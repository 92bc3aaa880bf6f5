"""What a paused graph asks for. The two shapes of approval are those of LangChain's human-in-the-loop middleware."""

from typing import Any, NamedTuple

from chat_app.fold.messages import Action, Interrupt
from chat_app.fold.text import pretty
from chat_app.redaction import Redactor

DECISIONS = ("approve", "edit", "reject", "respond")
_STOCK_NOTE = "Tool execution requires approval"


class Request(NamedTuple):
    """A tool call that awaits approval, with its real arguments."""

    tool: str
    args: Any
    decisions: tuple[str, ...]
    description: str


def read_interrupt(raw: dict[str, Any], redactor: Redactor) -> Interrupt:
    actions = tuple(
        Action(each.tool, pretty(redactor.value(each.args)), each.decisions, redactor.text(_note(each)))
        for each in requests_in(raw)
    )
    if actions:
        return Interrupt(str(raw.get("id")), actions=actions)
    value = redactor.value(raw.get("value"))
    return Interrupt(str(raw.get("id")), value if isinstance(value, str) else pretty(value))


def requests_in(raw: dict[str, Any]) -> list[Request]:
    """Empty for any other interrupt, and for an approval that offers no decision that we know."""
    match raw.get("value"):
        case {"action_requests": list(asked), "review_configs": list(configs)}:
            allowed = {
                str(each.get("action_name")): each.get("allowed_decisions")
                for each in configs
                if isinstance(each, dict)
            }
            requests = [_request(each, allowed) for each in asked]
        case {"type": "tool_approval", "name": str(tool)} as asked:
            requests = [_request(asked, {tool: _decisions_in(raw.get("response_schema"))})]
        case _:
            return []
    known = [each for each in requests if each and each.decisions]
    return known if len(known) == len(requests) else []


def resume_value(raw: dict[str, Any], decisions: list[dict[str, Any]]) -> Any:
    return {"decisions": decisions} if "action_requests" in raw["value"] else decisions[0]


def edits_in(resume: Any) -> list[Any]:
    """The arguments of each edit in a resume value, which may be one value or one for each interrupt."""
    match resume:
        case {"edited_action": {"args": args}}:
            return [args]
        case dict() | list():
            return [
                edit for each in (resume.values() if isinstance(resume, dict) else resume) for edit in edits_in(each)
            ]
    return []


def _request(raw: Any, allowed: dict[str, Any]) -> Request | None:
    match raw:
        case {"name": str(tool), "args": args} if isinstance(listed := allowed.get(tool), list):
            decisions = tuple(each for each in DECISIONS if each in listed)
            return Request(tool, args, decisions, str(raw.get("description") or ""))
    return None


def _decisions_in(schema: Any) -> list[str]:
    match schema:
        case {"discriminator": {"mapping": dict(kinds)}}:
            return list(kinds)
        case {"properties": {"type": {"const": str(kind)}}}:
            return [kind]
    return ["approve", "reject"]


def _note(request: Request) -> str:
    """The stock description ends with the arguments as Python writes them, where redaction could miss a secret."""
    note = request.description.partition(f"\n\nTool: {request.tool}\nArgs: ")[0]
    return "" if note == _STOCK_NOTE else note
