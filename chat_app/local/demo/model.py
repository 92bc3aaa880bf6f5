"""A chat model that streams the script's replies, so that the demo goes through the real agent."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import ChatGenerationChunk, ChatResult

from .script import Reply, next_reply

TEXT_PIECE = 8
ARGUMENT_PIECE = 20
PIECE_SECONDS = 0.025


class DemoModel(BaseChatModel):
    script: Callable[[list[BaseMessage]], Reply] = next_reply
    pace: float = 1.0
    """Multiplies every pause."""

    @property
    def _llm_type(self) -> str:
        return "demo"

    def bind_tools(self, tools: Any, **kwargs: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return generate_from_stream(ChatGenerationChunk(message=c) for c in _chunks(self.script(messages), messages))

    async def _astream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        reply = self.script(messages)
        await asyncio.sleep(reply.pause * self.pace)
        for chunk in _chunks(reply, messages):
            yield ChatGenerationChunk(message=chunk)
            await asyncio.sleep(PIECE_SECONDS * self.pace)


def _chunks(reply: Reply, prompt: list[BaseMessage]) -> Iterator[AIMessageChunk]:
    for piece in _cut(reply.reasoning, TEXT_PIECE):
        yield AIMessageChunk(content="", additional_kwargs={"reasoning_content": piece})
    for piece in _cut(reply.text, TEXT_PIECE):
        yield AIMessageChunk(content=piece)
    if reply.failure:
        raise RuntimeError(reply.failure)
    for index, (name, arguments) in enumerate(reply.calls):
        head = tool_call_chunk(name=name, args="", id=f"call_{uuid.uuid4().hex[:12]}", index=index)
        yield AIMessageChunk(content="", tool_call_chunks=[head])
        for piece in _cut(json.dumps(arguments, ensure_ascii=False), ARGUMENT_PIECE):
            yield AIMessageChunk(content="", tool_call_chunks=[tool_call_chunk(args=piece, index=index)])
    read = count_tokens_approximately(prompt)
    written = count_tokens_approximately([f"{reply.reasoning}{reply.text}{reply.calls}"])
    yield AIMessageChunk(
        content="",
        response_metadata={"finish_reason": "tool_calls" if reply.calls else "stop", "model_name": "demo"},
        usage_metadata={"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    )


def _cut(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]
