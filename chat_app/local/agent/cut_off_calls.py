"""A tool call that the model did not finish never runs. LangChain would close its JSON and run it on half its input."""

import json
from collections.abc import Awaitable, Callable
from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.callbacks import AsyncCallbackHandler
from langchain_core.messages import AIMessage, AIMessageChunk, AnyMessage, ToolMessage
from langgraph.types import Command

from ..wire import Refusal
from .context import RunContext

CUT_OFF = (
    "The reply was cut off before its tool calls were complete, so this one did not run. "
    "Try again with shorter arguments, and write a long file in parts."
)
GIVING_UP = "The model's tool calls were cut off three times in a row, and none of them ran. Ask for less at a time."
MOST_IN_A_ROW = 3
# OpenAI's, then Anthropic's.
CUT_REASONS = {"length", "content_filter", "max_tokens", "model_context_window_exceeded", "refusal"}
MARK = "threadfold_cut_off"


class CutOffCalls(AgentMiddleware[Any, RunContext]):
    """Goes after `ToolResults`, which turns its refusal into the call's result."""

    async def awrap_model_call(
        self, request: ModelRequest[RunContext], handler: Callable[[ModelRequest[RunContext]], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        if _cut_in_a_row(request.messages) >= MOST_IN_A_ROW:
            raise Refusal(422, GIVING_UP)
        streamed = _StreamedCalls()
        response = await handler(request.override(model=request.model.model_copy(update={"callbacks": [streamed]})))
        for reply in response.result:
            if isinstance(reply, AIMessage) and _is_cut_off(reply, streamed.arguments()):
                reply.response_metadata[MARK] = True
        return response

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolMessage | Command]]
    ) -> ToolMessage | Command:
        if was_cut_off(next(each for each in reversed(request.state["messages"]) if isinstance(each, AIMessage))):
            raise Refusal(422, CUT_OFF)
        return await handler(request)


def was_cut_off(reply: AIMessage) -> bool:
    return MARK in reply.response_metadata


class _StreamedCalls(AsyncCallbackHandler):
    """Only the chunks have the arguments as the model wrote them."""

    run_inline = True

    def __init__(self) -> None:
        self._chunks: list[AIMessageChunk] = []

    async def on_llm_new_token(self, token: Any, *, chunk: Any = None, **_: Any) -> None:
        if isinstance(message := getattr(chunk, "message", None), AIMessageChunk) and message.tool_call_chunks:
            self._chunks.append(message)

    def arguments(self) -> dict[str | None, str]:
        """By call id."""
        return {call["id"]: call["args"] or "" for call in (AIMessageChunk(content="") + self._chunks).tool_call_chunks}


def _is_cut_off(reply: AIMessage, arguments: dict[str | None, str]) -> bool:
    """Some servers give no finish reason, and some give the usual one for a call that they cut."""
    reason = reply.response_metadata.get("finish_reason") or reply.response_metadata.get("stop_reason")
    if reason in CUT_REASONS:
        return bool(reply.tool_calls or reply.invalid_tool_calls)
    written = [arguments[call["id"]] for call in reply.tool_calls if call["id"] in arguments]
    return not all(_is_whole(each) if each else reason for each in written)


def _is_whole(arguments: str) -> bool:
    try:
        json.JSONDecoder(strict=False).raw_decode(arguments.lstrip())
    except ValueError:
        return False
    return True


def _cut_in_a_row(messages: list[AnyMessage]) -> int:
    replies = (each for each in reversed(messages) if not isinstance(each, ToolMessage))
    return len(list(takewhile(lambda each: isinstance(each, AIMessage) and was_cut_off(each), replies)))
