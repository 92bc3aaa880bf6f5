"""What happens around each model call and each tool call."""

import uuid
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
    after_model,
)
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.types import Command

from ..folder import UPLOADS
from ..wire import Json, Refusal
from .context import RunContext
from .cut_off_calls import CUT_OFF, was_cut_off
from .file_tools import FILE_TOOLS, present_files

QUEUED_TOOLS = {tool.name for tool in (*FILE_TOOLS, present_files)}


class ModelView(AgentMiddleware[Any, RunContext]):
    """Adjusts the messages that the model is sent. The stored ones stay as they are."""

    async def awrap_model_call(
        self, request: ModelRequest[RunContext], handler: Callable[[ModelRequest[RunContext]], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        results = {message.tool_call_id for message in request.messages if isinstance(message, ToolMessage)}
        view: list[AnyMessage] = []
        for message in request.messages:
            if isinstance(message, HumanMessage):
                view.append(_with_uploads(message))
            elif not isinstance(message, AIMessage):
                view.append(message)
            elif message.text or message.tool_calls or message.invalid_tool_calls:
                # Providers refuse an empty answer, and a call that Stop left without a result.
                view.append(message)
                view += [
                    ToolMessage("Stopped before it finished.", tool_call_id=call["id"], status="error")
                    for call in message.tool_calls
                    if call["id"] not in results
                ]
        return await handler(request.override(messages=view))


class ToolResults(AgentMiddleware[Any, RunContext]):
    """Turns a tool's failure into a result that the model can act on, and labels every result."""

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolMessage | Command]]
    ) -> ToolMessage | Command:
        call = request.tool_call
        context: Any = request.runtime.context
        try:
            async with context.file_turn if call["name"] in QUEUED_TOOLS else nullcontext():
                outcome = await handler(request)
        except (Refusal, OSError, UnicodeError) as error:
            outcome = ToolMessage(f"Error: {_cause(error)}", tool_call_id=call["id"], status="error")
        for result in [outcome] if isinstance(outcome, ToolMessage) else (outcome.update or {})["messages"]:
            _labelled(result, call["name"])
        return outcome


@after_model(can_jump_to=["model"], name="MalformedCallMiddleware")
async def answer_malformed_calls(state: AgentState, _runtime: Any) -> Json | None:
    """Give the model one more try. LangChain alone would end the run, and put these results in the next turn."""
    *earlier, reply = (message for message in state["messages"] if isinstance(message, AIMessage))
    if not reply.invalid_tool_calls:
        return None
    text = f"Error: {CUT_OFF}" if was_cut_off(reply) else "Error: The arguments were not valid JSON"
    results = [
        _labelled(ToolMessage(text, tool_call_id=call["id"] or "", status="error"), call["name"])
        for call in reply.invalid_tool_calls
    ]
    again = not reply.tool_calls and not (earlier and earlier[-1].invalid_tool_calls)
    return {"messages": results, "jump_to": "model"} if again else {"messages": results}


def _labelled(result: ToolMessage, name: str | None) -> ToolMessage:
    result.id = result.id or str(uuid.uuid4())
    result.name = name
    result.additional_kwargs["deerflow_tool_meta"] = {"status": result.status}
    return result


def _with_uploads(message: HumanMessage) -> HumanMessage:
    paths = "".join(f"\n- {UPLOADS}/{file['filename']}" for file in message.additional_kwargs.get("files", []))
    text = f"<current_uploads>\nThe user attached these files:{paths}\n</current_uploads>\n\n" if paths else ""
    return message.model_copy(update={"content": text + message.text, "name": None})


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "Not UTF-8 text"
    # An OSError's full text holds the path on this host.
    return str(error.strerror if isinstance(error, OSError) else error)
