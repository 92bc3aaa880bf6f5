"""DeerFlow 2.0, whose gateway has an unfiltered history and cannot rewind a thread."""

import uuid
from itertools import dropwhile

from msgspec.structs import replace

from chat_app.backends.base import Choices, RunRequest
from chat_app.backends.deerflow.runner import GatewayRunner
from chat_app.backends.deerflow.threads import GatewayThreads
from chat_app.backends.langchain.api import REPLACES_KEY
from chat_app.backends.langchain.inputs import human_message, removals, superseded
from chat_app.backends.langchain.questions import ASK_TOOL, masked, plain_question
from chat_app.backends.langchain.reader import Json, as_list, identity
from chat_app.fold.copies import with_results
from chat_app.fold.messages import Prompt, Reply, Result, Stored, SubtaskStep
from chat_app.fold.outcome import RunRecord
from chat_app.fold.thread import Page
from chat_app.fold.turn import Turn


class Runner20(GatewayRunner):
    async def _rerun(self, thread_id: str, turn: Turn, prompt: Prompt, choices: Choices) -> RunRequest:
        """The turn is removed from the state by the input of the run that replaces it."""
        if prompt.answers:
            return RunRequest(
                prompt, choices, await self._answer_again(thread_id, turn, prompt), superseded(turn, prompt)
            )
        raws = await self.threads.raw_messages(thread_id)
        # On the first turn a hidden reminder has the prompt's id, and stays. So the prompt gets a new one.
        gone = dropwhile(lambda raw: identity(raw) not in turn.order or self.api.reader.is_hidden(raw), raws)
        prompt = replace(prompt, id=str(uuid.uuid4()))
        body = {
            "input": {"messages": [*removals(gone), human_message(prompt)]},
            "metadata": {REPLACES_KEY: turn.run_id},
        }
        return RunRequest(prompt, choices, body, superseded(turn, prompt))


class Threads20(GatewayThreads):
    async def page(self, thread_id: str, before: int | None = None, limit: int = 50) -> Page:
        def page(rows: list[Json]) -> Page:
            older = min(int(row["seq"]) for row in rows) if len(rows) >= limit else None
            return self._page({"data": filter(_is_conversation, rows), "has_more": older, "next_before_seq": older})

        params = {"limit": limit, **({} if before is None else {"before_seq": before})}
        return await self.api.http.read(page, "GET", f"{await self.api.thread_path(thread_id)}/messages", params=params)

    async def subtask_steps(self, thread_id: str, run_id: str, call_id: str) -> tuple[SubtaskStep, ...]:
        return ()

    def record(self, raw: Json) -> RunRecord:
        return replace(super().record(raw), may_roll_back=False)

    def _row(self, row: Json) -> Stored | None:
        """History has no result for a question, so that is made from the call."""
        message = super()._row(row)
        if not isinstance(message, Reply):
            return message
        results = {}
        for call in as_list(row["content"].get("tool_calls")):
            match call:
                case {"id": str(key), "name": name, "args": dict(args)} if name == ASK_TOOL:
                    text = "\n\n".join(str(args[part]) for part in ("context", "question") if args.get(part))
                    question = plain_question(key, text, as_list(args.get("options")))
                    results[key] = Result(ASK_TOOL, question=masked(question, self.api.reader.redactor))
        return with_results(message, results)


def _is_conversation(row: Json) -> bool:
    """History also holds what middleware and subagents said to their models."""
    return not str((row.get("metadata") or {}).get("caller")).startswith(("middleware:", "subagent:"))
