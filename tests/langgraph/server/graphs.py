"""The graphs that the tests' `langgraph dev` serves. The first word of a message picks what the model does."""

import asyncio
import json
import re
import uuid
from pathlib import Path

from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware, TodoListMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import agenerate_from_stream
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from langgraph.constants import TAG_NOSTREAM
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

SECRET = "hunter2-hunter2"
DOT = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def deploying(target):
    return "deploy", {"target": target, "api_key": SECRET}


def task(description):
    return "task", {"description": description, "subagent_type": "general-purpose"}


def todos(status):
    return "write_todos", {"todos": [{"content": "Write the notes", "status": status}]}


# The calls of each step. After the last one, the model answers with what the tools returned.
SCRIPTS = {
    "plan": [
        [todos("in_progress")],
        [("write_file", {"file_path": "/notes.md", "content": "# Tides\n\nTwice a day."})],
        [todos("completed")],
    ],
    "delegate": [[task("look around")]],
    "scatter": [[task("hold forever"), task("fail now"), task("hold forever")]],
    "look": [[("ls", {"path": "/"})]],
    "deploy": [[deploying("staging")]],
    "fleet": [[deploying(target) for target in ("north", "south", "east", "west")]],
    "entrust": [[task("twice over")]],
    "twice": [[deploying("first")], [deploying("second")]],
    "ask": [[("ask", {}), ("confirm", {})]],
}


@tool
def deploy(target: str, api_key: str) -> str:
    """Deploy."""
    with Path("deployed").open("a") as deployed:
        print(target, file=deployed)
    return f"{target} is live ({'right' if api_key == SECRET else 'wrong'} key)"


@tool
def ask() -> str:
    """Ask the user two things."""
    colour = interrupt("Which **colour**?")
    return f"{colour!r} and {interrupt({'question': 'How many?', 'password': SECRET})!r}"


@tool
def confirm() -> str:
    """Ask the user one thing."""
    return repr(interrupt("Sure?"))


class Scripted(BaseChatModel):
    """`hold NAME` stops mid-answer until a file of that name exists, and fails if `NAME.fail` does."""

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        raise NotImplementedError

    async def _agenerate(self, messages, stop=None, run_manager=None, **options):
        return await agenerate_from_stream(self._astream(messages))

    async def _astream(self, messages, stop=None, run_manager=None, **options):
        async for piece in self._pieces(messages):
            yield ChatGenerationChunk(message=piece if isinstance(piece, AIMessageChunk) else AIMessageChunk(piece))

    async def _pieces(self, messages):
        prompts = [index for index, each in enumerate(messages) if each.type == "human"]
        said, since = messages[prompts[-1]].text, messages[prompts[-1] :]
        word, _, rest = said.partition(" ")
        steps, done = SCRIPTS.get(word, []), sum(each.type == "ai" for each in since)
        if done < len(steps):
            yield "On it."
            for index, (name, args) in enumerate(steps[done]):
                call = {"index": index, "id": f"call_{uuid.uuid4().hex}", "name": name, "args": json.dumps(args)}
                yield AIMessageChunk("", tool_call_chunks=[call])
        elif steps:
            results = (each.text.rpartition("Tool response:")[2].strip() for each in since if each.type == "tool")
            yield f"Done: {'; '.join(results)}"
        elif word == "fail" or (word == "hold" and Path(f"{rest}.fail").exists()):  # noqa: ASYNC240
            raise ValueError("The model is out of order.")
        elif word == "hold":
            for piece in re.findall(r"\S+ ", "The first half, ha ha ha, "):
                yield piece
            while not Path(rest).exists():  # noqa: ASYNC110, ASYNC240
                await asyncio.sleep(0.02)
            yield "and the second."
        elif word == "draw":
            yield [{"type": "thinking", "thinking": "A dot will do.", "index": 0}]
            yield [{"type": "text", "text": "Here it is.", "index": 1}]
            yield [{"type": "image", "base64": DOT, "mime_type": "image/png", "index": 2}]
        else:
            yield f"Message {len(prompts)} was: {said[:40]}"


model = Scripted()
agent = create_deep_agent(
    model, [deploy, ask, confirm], middleware=[TodoListMiddleware()], interrupt_on={"deploy": True}
)
per_call = create_agent(
    model, [deploy], middleware=[HumanInTheLoopMiddleware({"deploy": True}, interrupt_mode="per_call")]
)
forgetful = create_agent(
    model, middleware=[SummarizationMiddleware(model, trigger=("messages", 4), keep=("messages", 1))]
)


async def classify(state):
    await model.ainvoke("a side call", {"tags": [TAG_NOSTREAM]})


async def chatbot(state):
    return {"messages": [await model.ainvoke(state["messages"])]}


handmade = StateGraph(MessagesState).add_sequence([classify, chatbot]).add_edge(START, "classify").compile()
nested = StateGraph(MessagesState).add_node("inner", handmade).add_edge(START, "inner").compile()
