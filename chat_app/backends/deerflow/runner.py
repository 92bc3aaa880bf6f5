"""Runs on DeerFlow's gateway."""

from contextlib import aclosing, suppress
from dataclasses import replace as replace_field
from itertools import dropwhile

from msgspec.structs import replace

from chat_app.backends.base import DEFAULT_MODE, Choices, Model, Profile, RunRequest
from chat_app.backends.errors import Conflict, NotFound
from chat_app.backends.langchain.api import REPLACES_KEY
from chat_app.backends.langchain.inputs import human_message, removals, superseded
from chat_app.backends.langchain.reader import Json
from chat_app.backends.langchain.runner import ServerRunner
from chat_app.backends.langchain.threads import ServerThreads
from chat_app.fold.messages import Failure, Prompt, ToolReply
from chat_app.fold.outcome import SHUT_DOWN, RunRecord
from chat_app.fold.turn import Turn

# mode -> thinking, plan mode, subagents, reasoning effort
MODES = {
    "flash": (False, False, False, None),
    "thinking": (True, False, False, "low"),
    "pro": (True, True, False, "medium"),
    "ultra": (True, True, True, "high"),
}


class GatewayRunner(ServerRunner):
    sends_end = True

    def __init__(self, threads: ServerThreads, stated: Profile) -> None:
        super().__init__(threads)
        self._stated = stated

    async def profile(self) -> Profile:
        return replace_field(self._stated, models=await self.api.http.read(_models, "GET", "/api/models"))

    async def explain(self, thread_id: str, record: RunRecord, turn: Turn) -> Failure | None:
        """A gateway that shuts down cancels its runs as Stop does. But it then refuses to stream them."""
        if record.status == "cancelled":
            try:
                async with aclosing(await self._frames(thread_id, record.id, "")) as frames:
                    await anext(frames)
            except Conflict:
                return SHUT_DOWN
        return None

    async def _rerun(self, thread_id: str, turn: Turn, prompt: Prompt, choices: Choices) -> RunRequest:
        try:
            body = await self._prepare(thread_id, turn, prompt)
        except (Conflict, NotFound):
            if turn.status in ("succeeded", "cut_short"):
                raise
            body = {}  # the backend kept too little of the turn to rewind it, and the same id will not double
        if prompt.answers and (not body or body["input"]["messages"][-1]["id"] != prompt.id):
            body = await self._answer_again(thread_id, turn, prompt)
        elif body:
            sent = body["input"]["messages"][-1]
            prompt = replace(prompt, id=sent["id"].removesuffix("__user"))
            if turn.prompt and prompt.text != turn.prompt.text:
                sent["content"] = human_message(prompt)["content"]
        return RunRequest(prompt, choices, body, superseded(turn, prompt))

    async def _prepare(self, thread_id: str, turn: Turn, prompt: Prompt) -> Json:
        path, was = f"{await self.api.thread_path(thread_id)}/runs", turn.prompt or prompt
        if prompt.text != was.text and turn.status in ("succeeded", "cut_short"):
            body = {"human_message_id": was.stored_id or was.id, "replacement_text": prompt.text}
            with suppress(Conflict):  # to the gateway, an answered run with a failed subtask is not a successful one
                return await self.api.http.read(_prepared, "POST", f"{path}/edit-regenerate/prepare", json=body)
        held = {
            each.id for each in (await self.threads.checkpoint(thread_id)).messages if not isinstance(each, ToolReply)
        }
        if held.isdisjoint(turn.order):
            return {}  # rolled back: the gateway would rewind the turn before it
        # For a stopped run that stored no reply, the gateway takes any unknown id to mean that run.
        last = next((reply.id for reply in reversed(list(turn.replies())) if reply.id in held), "unstored")
        return await self.api.http.read(_prepared, "POST", f"{path}/regenerate/prepare", json={"message_id": last})

    async def _answer_again(self, thread_id: str, turn: Turn, prompt: Prompt) -> Json:
        """The gateway rewinds only to a visible prompt, so what followed a hidden answer is removed by hand."""

        def input_of(raw: Json) -> Json:
            return raw["kwargs"]["input"]["messages"][-1]

        later = [*dropwhile(lambda raw: raw["id"] != prompt.id, await self.threads.raw_messages(thread_id))]
        # Our copy of the answer is masked, so the backend's is sent.
        sent = (
            later[0]
            if later
            else await self.api.http.read(input_of, "GET", await self.api.run_path(thread_id, turn.run_id))
        )
        unstamped = {
            key: value for key, value in sent["additional_kwargs"].items() if key not in ("run_id", "timestamp")
        }
        again = {"type": "human", "id": prompt.id, "content": sent["content"], "additional_kwargs": unstamped}
        return {"input": {"messages": [*removals(later[1:]), again]}, "metadata": {REPLACES_KEY: turn.run_id}}

    async def _run_body(self, thread_id: str, request: RunRequest) -> Json:
        choices = request.choices
        mode = choices.mode if choices.mode in MODES else DEFAULT_MODE
        thinking, planning, subagents, effort = MODES[mode]
        context = {
            "thread_id": thread_id,
            "mode": mode,
            "thinking_enabled": thinking and choices.thinks,
            "is_plan_mode": planning,
            "subagent_enabled": subagents,
            "reasoning_effort": choices.effort or (effort if choices.thinks else None),
            "model_name": choices.model or None,
            "agent_name": choices.agent or None,
        }
        return {
            "assistant_id": "lead_agent",
            "input": {"messages": [human_message(request.prompt)]},
            "on_disconnect": "continue",
            "config": {"recursion_limit": 1000},
            "context": {name: value for name, value in context.items() if value is not None},
            **request.body,
        }


def _models(raw: Json) -> tuple[Model, ...]:
    return tuple(
        Model(
            str(each["name"]),
            str(each.get("display_name") or each["name"]),
            bool(each.get("supports_thinking")),
            bool(each.get("supports_reasoning_effort")),
        )
        for each in raw["models"]
    )


def _prepared(raw: Json) -> Json:
    return {name: raw[name] for name in ("input", "checkpoint", "metadata")}
