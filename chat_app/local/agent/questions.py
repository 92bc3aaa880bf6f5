"""Questions to the user. Asking ends the run; the answer starts the next one."""

from itertools import takewhile
from typing import Any, Literal

from langchain.agents.middleware import AgentState, before_model
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import ToolMessage
from pydantic import BaseModel

from ..wire import Json
from .context import RunContext

Reason = Literal["missing_info", "ambiguous_requirement", "approach_choice", "risk_confirmation", "suggestion"]


class FormField(BaseModel):
    name: str
    label: str = ""
    type: Literal["text", "textarea", "number", "select", "multi_select", "checkbox", "date"] = "text"
    required: bool = False
    options: list[str] = []


@tool
async def ask_clarification(
    runtime: ToolRuntime[RunContext],
    question: str,
    clarification_type: Reason = "missing_info",
    context: str | None = None,
    options: list[str] | None = None,
    fields: list[FormField] | None = None,
) -> ToolMessage:
    """Ask the user, and wait for the answer. Give `options` for a choice, `fields` for a form, or neither."""
    request_id = f"clarification:{runtime.tool_call_id}"
    request: Json = {
        "version": 1,
        "kind": "human_input_request",
        "source": "ask_clarification",
        "request_id": request_id,
        "tool_call_id": runtime.tool_call_id,
        "clarification_type": clarification_type,
        "question": question,
        "input_mode": "free_text",
    }
    if context:
        request["context"] = context
    if fields:
        request |= {"version": 2, "input_mode": "form", "fields": [_field(field) for field in fields]}
    elif options:
        request |= {"input_mode": "choice_with_other", "options": _options(options, "option")}
    return ToolMessage(question, id=request_id, tool_call_id=runtime.tool_call_id, artifact={"human_input": request})


@before_model(can_jump_to=["end"], name="ClarificationMiddleware")
async def wait_for_answer(state: AgentState, _runtime: Any) -> Json | None:
    """Unlike `return_direct`, this also stops when the question came with other calls, and not when it failed."""
    results = takewhile(lambda message: message.type == "tool", reversed(state["messages"]))
    asked = any((result.id or "").startswith("clarification:") for result in results)
    return {"jump_to": "end"} if asked else None


def _field(field: FormField) -> Json:
    shown = {"name": field.name, "label": field.label or field.name, "type": field.type, "required": field.required}
    if field.type not in ("select", "multi_select"):
        return shown
    # A required list with nothing in it could never be answered.
    return shown | ({"options": _options(field.options, f"{field.name}-option")} if field.options else {"type": "text"})


def _options(labels: list[str], prefix: str) -> list[Json]:
    return [{"id": f"{prefix}-{n}", "label": label, "value": label} for n, label in enumerate(labels, 1)]
