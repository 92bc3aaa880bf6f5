"""Assemble the agent from LangChain's parts and our tools."""

from dataclasses import dataclass
from typing import Annotated, Any, NotRequired

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import SummarizationMiddleware, TodoListMiddleware
from langchain.agents.middleware.todo import Todo
from langchain_core.language_models import BaseChatModel
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph

from ..folder import OUTPUTS, UPLOADS, WORKSPACE
from .context import RunContext
from .cut_off_calls import CutOffCalls
from .file_tools import FILE_TOOLS, present_files
from .middleware import ModelView, ToolResults, answer_malformed_calls
from .questions import ask_clarification, wait_for_answer
from .subtasks import task_tool

Graph = CompiledStateGraph[Any, RunContext, Any, Any]

ASSUMED_CONTEXT_TOKENS = 32_000
PROMPT = f"""You are a capable, plain-spoken assistant. Answer in the user's language, in Markdown; tables, \
code blocks, $math$ and Mermaid diagrams are all shown.

You have no shell and no web access. You can work with text files: the user's are in {UPLOADS}, your notes go in \
{WORKSPACE}, and finished work goes in {OUTPUTS}. Call present_files on finished work so that the user sees it. \
When you cannot go on without the user's decision, call ask_clarification."""


def _add_new(paths: list[str], added: list[str]) -> list[str]:
    return list(dict.fromkeys([*paths, *added]))


class State(AgentState):
    artifacts: Annotated[list[str], _add_new]
    todos: NotRequired[list[Todo]]
    """Declared here too, so that the list outlasts a turn in a mode that has no to-do tool."""


@dataclass(frozen=True)
class Agent:
    model: BaseChatModel
    model_name: str
    demo: bool = False

    @property
    def context_limit(self) -> int | None:
        return (self.model.profile or {}).get("max_input_tokens")

    def build(self, checkpoints: BaseCheckpointSaver, *, plan: bool, subagents: bool) -> Graph:
        tools = [*FILE_TOOLS, present_files, ask_clarification]
        if subagents:
            tools.append(task_tool(self.model, self.model_name))
        budget = self.context_limit or ASSUMED_CONTEXT_TOKENS
        summaries = SummarizationMiddleware(
            self.model, trigger=("tokens", budget * 3 // 4), keep=("tokens", budget // 4), trim_tokens_to_summarize=None
        )
        middleware: list[Any] = [wait_for_answer, summaries, ModelView(), answer_malformed_calls]
        middleware += [ToolResults(), CutOffCalls()]
        if plan:
            middleware.append(TodoListMiddleware())
        return create_agent(
            self.model,
            tools,
            system_prompt=PROMPT,
            middleware=middleware,
            state_schema=State,
            context_schema=RunContext,
            checkpointer=checkpoints,
        )
