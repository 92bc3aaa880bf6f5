"""The dialect of DeerFlow's gateway, which the built-in backend speaks too."""

import asyncio
from collections.abc import Iterable
from contextlib import aclosing, suppress
from dataclasses import replace as replace_field
from itertools import dropwhile

from msgspec.structs import replace

from chat_app.backends.base import (
    MESSAGE_KEY,
    REPLACES_KEY,
    Backend,
    Choices,
    Model,
    Profile,
    RunRequest,
    Starter,
    TokenUsage,
    human_message,
    superseded,
)
from chat_app.backends.errors import Conflict, NotFound
from chat_app.backends.langchain.reader import SHOWN_KEY, Json, read_time
from chat_app.fold.messages import Failure, Prompt, Question, Stored, SubtaskStep, ToolReply, Usage
from chat_app.fold.outcome import SHUT_DOWN, RunRecord
from chat_app.fold.thread import Page
from chat_app.fold.turn import Turn

FEATURES = frozenset(
    {"rename", "pin", "delete", "regenerate", "edit", "branch", "feedback", "uploads", "save_file", "changes"}
    | {"modes", "compact", "skills", "tools", "memory", "suggestions", "agents"}
)
# mode -> thinking, plan mode, subagents, reasoning effort
MODES = {
    "flash": (False, False, False, None),
    "thinking": (True, False, False, "low"),
    "pro": (True, True, False, "medium"),
    "ultra": (True, True, True, "high"),
}
DEFAULT_MODE = "pro"
STEPS_PAGE = 500


class DeerFlow(Backend):
    prefix = "/api"
    sends_end = True

    async def profile(self) -> Profile:
        models, profile = await asyncio.gather(self.http.read(_models, "GET", "/api/models"), self._features())
        return replace_field(profile, models=models)

    async def page(self, thread_id: str, before: int | None = None, limit: int = 50) -> Page:
        params = {"limit": limit, **({} if before is None else {"before_seq": before})}
        page = await self.http.read(
            self._page, "GET", f"{await self.thread_path(thread_id)}/messages/page", params=params
        )
        # A cursor that does not move back would have us load the same page for ever.
        return page if before is None or page.older is None or page.older < before else Page(page.rows)

    async def token_usage(self, thread_id: str) -> TokenUsage:
        return await self.http.read(_token_usage, "GET", f"{await self.thread_path(thread_id)}/token-usage")

    async def subtask_steps(self, thread_id: str, run_id: str, call_id: str) -> tuple[SubtaskStep, ...]:
        path = f"{await self.run_path(thread_id, run_id)}/events"
        params = {"event_types": "subagent.step", "task_id": call_id, "limit": STEPS_PAGE}
        steps: dict[int, SubtaskStep] = {}
        while True:
            page = await self.http.read(self._steps, "GET", path, params=params)
            is_last = len(page) < STEPS_PAGE or page.keys() <= steps.keys()
            steps |= page
            if is_last:
                return tuple(steps.values())
            params["after_seq"] = max(steps)

    async def explain(self, thread_id: str, record: RunRecord, turn: Turn) -> Failure | None:
        """A gateway that shuts down cancels its runs as Stop does. But it then refuses to stream them."""
        if record.status == "cancelled":
            try:
                async with aclosing(await self.join(thread_id, record.id, "")) as frames:
                    await anext(frames)
            except Conflict:
                return SHUT_DOWN
        return None

    async def rename(self, thread_id: str, title: str) -> None:
        await self.http.send("POST", f"{await self.thread_path(thread_id)}/state", json={"values": {"title": title}})

    async def rerun(self, thread_id: str, turn: Turn, prompt: Prompt, choices: Choices) -> RunRequest:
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
        path, was = f"{await self.thread_path(thread_id)}/runs", turn.prompt or prompt
        if prompt.text != was.text and turn.status in ("succeeded", "cut_short"):
            body = {"human_message_id": was.stored_id or was.id, "replacement_text": prompt.text}
            with suppress(Conflict):  # to the gateway, an answered run with a failed subtask is not a successful one
                return await self.http.read(_prepared, "POST", f"{path}/edit-regenerate/prepare", json=body)
        held = {each.id for each in (await self.checkpoint(thread_id)).messages if not isinstance(each, ToolReply)}
        if held.isdisjoint(turn.order):
            return {}  # rolled back: the gateway would rewind the turn before it
        # For a stopped run that stored no reply, the gateway takes any unknown id to mean that run.
        last = next((reply.id for reply in reversed(list(turn.replies())) if reply.id in held), "unstored")
        return await self.http.read(_prepared, "POST", f"{path}/regenerate/prepare", json={"message_id": last})

    async def _answer_again(self, thread_id: str, turn: Turn, prompt: Prompt) -> Json:
        """The gateway rewinds only to a visible prompt, so what followed a hidden answer is removed by hand."""

        def input_of(raw: Json) -> Json:
            return raw["kwargs"]["input"]["messages"][-1]

        later = [*dropwhile(lambda raw: raw["id"] != prompt.id, await self.raw_messages(thread_id))]
        # Our copy of the answer is masked, so the backend's is sent.
        sent = later[0] if later else await self.http.read(input_of, "GET", await self.run_path(thread_id, turn.run_id))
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

    async def _features(self) -> Profile:
        return await self.http.read(_profile, "GET", "/api/features")

    def _record(self, raw: Json) -> RunRecord:
        # By default the gateway cancels a run when any reader leaves its stream, and it does not say which runs.
        is_ours = MESSAGE_KEY in (raw.get("metadata") or {})
        return replace(super()._record(raw), may_have_answered=True, joinable=is_ours)

    def _page(self, raw: Json) -> Page:
        rows = {int(row["seq"]): message for row in raw["data"] if (message := self._row(row))}
        return Page(rows, int(raw["next_before_seq"]) if raw["has_more"] else None)

    def _row(self, row: Json) -> Stored | None:
        message = self.reader.message(row["content"], str(row.get("run_id") or ""))
        if isinstance(message, Prompt) and not message.at:
            return replace(message, at=read_time(row.get("created_at")))
        return message

    def _steps(self, rows: list[Json]) -> dict[int, SubtaskStep]:
        def step(stored: Json) -> SubtaskStep:
            message = {"type": stored["kind"], "content": stored.get("text"), "name": stored.get("tool_name")}
            return self.reader.subtask_step(int(stored["message_index"]), stored | message)

        return {int(row["seq"]): step(row["content"]) for row in rows}


def answer_body(prompt: Prompt, question: Question, answer: str, option_id: str = "") -> Json:
    """The hidden message that answers a question. `prompt` holds the answer as it is shown, which may be masked."""
    kind = {"response_kind": "option", "option_id": option_id} if option_id else {"response_kind": "text"}
    response = {"version": 1, "kind": "human_input_response", "source": question.source, "request_id": question.id}
    extra = {"hide_from_ui": True, "human_input_response": {**response, **kind, "value": answer}}
    text = f"You asked: {question.text}\nMy answer: {answer}" if question.text else answer
    shown = {} if prompt.text == answer else {SHOWN_KEY: prompt.text}
    return {"input": {"messages": [human_message(replace(prompt, text=text), extra | shown)]}}


def removals(raws: Iterable[Json]) -> list[Json]:
    return [{"type": "remove", "id": raw["id"], "content": ""} for raw in raws]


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


def _profile(raw: Json) -> Profile:
    """A backend that speaks only part of the dialect says which part."""
    stated = raw.get("threadfold") or {}
    disabled = set() if (raw.get("agents_api") or {}).get("enabled") else {"agents"}
    return Profile(
        supports=frozenset(stated.get("supports", FEATURES)) - disabled,
        demo=bool(stated.get("demo")),
        starters=tuple(Starter(str(each["title"]), str(each["prompt"])) for each in stated.get("starters") or ()),
    )


def _token_usage(raw: Json) -> TokenUsage:
    percent = (raw.get("context_usage") or {}).get("percentage")
    usage = Usage(int(raw["total_input_tokens"]), int(raw["total_output_tokens"]))
    return TokenUsage(usage, None if percent is None else float(percent))


def _prepared(raw: Json) -> Json:
    return {name: raw[name] for name in ("input", "checkpoint", "metadata")}
