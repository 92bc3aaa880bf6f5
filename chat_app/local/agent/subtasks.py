"""The `task` tool: a subagent with the file tools, reported step by step in custom events."""

from contextlib import aclosing
from typing import Any

from langchain.agents import create_agent
from langchain.tools import BaseTool, ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import ToolMessage

from ..folder import WORKSPACE
from ..wire import describe
from .context import RunContext
from .cut_off_calls import CutOffCalls
from .file_tools import FILE_TOOLS
from .middleware import ToolResults

PROMPT = f"Do the one task you are given, then reply with the result. Keep working files in {WORKSPACE}."
MAX_STEPS = 100


def task_tool(model: BaseChatModel, model_name: str) -> BaseTool:
    subagent: Any = create_agent(
        model,
        FILE_TOOLS,
        system_prompt=PROMPT,
        middleware=[ToolResults(), CutOffCalls()],
        context_schema=RunContext,
        checkpointer=False,
    )

    @tool
    async def task(
        runtime: ToolRuntime[RunContext], description: str, prompt: str, subagent_type: str = "general-purpose"
    ) -> ToolMessage:
        """Hand a self-contained piece of work to a subagent that has the file tools and sees only `prompt`.

        Calls made together run at the same time. `description` is a title of a few words.
        """
        usage = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}

        def report(kind: str, **fields: Any) -> None:
            runtime.stream_writer({"type": kind, "task_id": runtime.tool_call_id, "model_name": model_name, **fields})

        def result(text: str, **fields: Any) -> ToolMessage:
            fields |= {"subagent_model_name": model_name, "subagent_token_usage": usage}
            status = "success" if fields["subagent_status"] == "completed" else "error"
            return ToolMessage(text, tool_call_id=runtime.tool_call_id, additional_kwargs=fields, status=status)

        report("task_started", description=description)
        count, answer = 0, ""
        updates = subagent.astream(
            {"messages": [("user", prompt)]},
            {"recursion_limit": MAX_STEPS},
            context=runtime.context,
            stream_mode="updates",
        )
        try:
            async with aclosing(updates):
                async for update in updates:
                    for message in (message for node in update.values() for message in node["messages"]):
                        count, answer = count + 1, str(message.text)
                        spent = getattr(message, "usage_metadata", None) or {}
                        usage = {kind: tokens + spent.get(kind, 0) for kind, tokens in usage.items()}
                        report("task_running", message=message, message_index=count, total_messages=count, usage=usage)
        except Exception as error:  # Whatever ends a subagent, the lead agent goes on without it.
            cause = describe(error)
            report("task_failed", error=cause, usage=usage)
            return result(f"Task failed. Error: {cause}", subagent_status="failed", subagent_error=cause)
        report("task_completed", result=answer, usage=usage)
        return result(f"Task Succeeded. Result: {answer}", subagent_status="completed", subagent_result_brief=answer)

    return task
