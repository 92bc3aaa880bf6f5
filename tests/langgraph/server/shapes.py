"""A graph of any shape, which its assistant's `shape` setting describes as a list of stages.

A stage is `{"parallel": stages}`, `{"subgraph": stages}`, `{"agent": kind}` or a node. A node is a list of
`[action, text]` that it does in order. "{}" in a text stands for the user's message.
"""

import functools
import json
import operator
import uuid
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.structured_output import ToolStrategy
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import agenerate_from_stream
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, RemoveMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph, add_messages
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.types import interrupt
from pydantic import BaseModel


class Model(BaseChatModel):
    """Makes its `call` once, and otherwise streams `text` word by word."""

    text: str = ""
    call: tuple[str, dict] | None = None
    finish_reason: str = "stop"

    @property
    def _llm_type(self):
        return "shaped"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        raise NotImplementedError

    async def _agenerate(self, messages, stop=None, run_manager=None, **options):
        return await agenerate_from_stream(self._astream(messages))

    async def _astream(self, messages, stop=None, run_manager=None, **options):
        if self.call and messages[-1].type != "tool":
            call = {"index": 0, "id": uuid.uuid4().hex, "name": self.call[0], "args": json.dumps(self.call[1])}
            yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=[call]))
            return
        first, *rest = (self.text or messages[-1].text.rpartition("\n")[2]).split(" ")
        for piece in (first, *(f" {word}" for word in rest)):
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        yield ChatGenerationChunk(message=AIMessageChunk("", response_metadata={"finish_reason": self.finish_reason}))


class Weather(BaseModel):
    city: str
    degrees: int


@tool
def write_file(file_path: str, content: str) -> str:
    """Write."""
    return f"Wrote {file_path} ({uuid.uuid4().hex[:6]})"


def agent(kind):
    if kind == "structured":
        model = Model(call=("Weather", {"city": "Oslo", "degrees": 3}))
        return create_agent(model, response_format=ToolStrategy(Weather))
    options = {
        "tool": {},
        "approval": {"middleware": [HumanInTheLoopMiddleware({"write_file": True})]},
        "breakpoint": {"interrupt_before": ["tools"]},
    }
    model = Model(call=("write_file", {"file_path": "/plan.md", "content": "A plan"}))
    return create_agent(model, [write_file], **options[kind])


async def act(action, text, state):
    """What the action adds to the messages."""

    def stream(**options):
        return Model(text=text, **options).ainvoke("Speak")

    match action:
        case "say":
            return [await stream()]
        case "length" | "content_filter":
            return [await stream(finish_reason=action)]
        case "say_and_copy":
            return [AIMessage((await stream()).text)]
        case "say_as_dict":
            return [{"role": "assistant", "content": (await stream()).text}]
        case "say_unstored":
            await stream()
            return []
        case "write":
            return [AIMessage(text)]
        case "write_named_summary":
            return [AIMessage(text, name="summary")]
        case "write_dict":
            return [{"role": "assistant", "content": text}]
        case "write_pair":
            return [("assistant", text)]
        case "write_as_user":
            return [HumanMessage(text)]
        case "ask":
            interrupt(text)
            return []
        case "ask_and_store":
            return [HumanMessage(interrupt(text))]
        case "remove_last":
            return [RemoveMessage(each.id) for each in state["messages"][-int(text or 1) :]]
        case "rewrite_without_last":
            return [RemoveMessage(REMOVE_ALL_MESSAGES), *state["messages"][:-1]]
        case "keep_last":
            return [RemoveMessage(each.id) for each in state["messages"][:-1]]
        case "forget_all":
            return [RemoveMessage(each.id) for each in state["messages"]]
        case "summarize":
            summary = HumanMessage("So far, so good", additional_kwargs={"lc_source": "summarization"})
            return [RemoveMessage(REMOVE_ALL_MESSAGES), summary, *state["messages"][-1:]]
    raise ValueError(text)


def runnable(stage, schema):
    async def node(state):
        texts = ((action, text.replace("{}", state["said"])) for action, text in stage)
        return {"messages": [message for action, text in texts for message in await act(action, text, state)]}

    if isinstance(stage, list):
        return node
    return agent(stage["agent"]) if "agent" in stage else chain(stage["subgraph"], schema)


def chain(stages, schema, first=None):
    graph, before = StateGraph(schema), [START]
    if first:
        graph.add_node("first", first).add_edge(START, "first")
        before = ["first"]
    for number, stage in enumerate(stages):
        branches = stage["parallel"] if isinstance(stage, dict) and "parallel" in stage else [stage]
        names = [f"stage{number}_{index}" for index in range(len(branches))]
        for name, branch in zip(names, branches, strict=True):
            graph.add_node(name, runnable(branch, schema)).add_edge(before if len(before) > 1 else before[0], name)
        before = names
    return graph.compile()


def note_what_was_said(state):
    last = state["messages"][-1]
    return {"said": last["content"] if isinstance(last, dict) else last.text}


@functools.cache
def build(shape):
    shape = json.loads(shape)
    reducer = add_messages if shape["reducer"] == "add_messages" else operator.add

    class State(TypedDict):
        messages: Annotated[list, reducer]
        said: Annotated[str, lambda _, newer: newer]

    match shape["stages"]:
        case [{"agent": kind}]:
            return agent(kind)
    return chain(shape["stages"], State, note_what_was_said)


def shaped(config):
    return build(config.get("configurable", {}).get("shape") or '{"stages": [], "reducer": "add_messages"}')


class Topic(TypedDict):
    topic: str


topical = StateGraph(Topic).add_node("joke", lambda state: {"topic": state["topic"]}).add_edge(START, "joke").compile()
