"""Runs on a server that speaks LangGraph's REST API."""

import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable
from functools import partial
from typing import ClassVar

from chat_app.backends.base import Answer, Choices, Decisions, Rerun, RunFeed, RunRequest
from chat_app.backends.errors import TOO_LATE, Conflict
from chat_app.backends.http.client import Frame
from chat_app.backends.langchain.api import MESSAGE_KEY
from chat_app.backends.langchain.feed import FrameFeed
from chat_app.backends.langchain.inputs import answer_body
from chat_app.backends.langchain.questions import question_in, read_answer
from chat_app.backends.langchain.reader import Json
from chat_app.backends.langchain.resume import resume_request
from chat_app.backends.langchain.threads import ServerThreads
from chat_app.fold.messages import Prompt
from chat_app.fold.outcome import RunRecord
from chat_app.fold.questions import combined
from chat_app.fold.turn import Turn

# Snapshots repeat the whole state at every step. `updates` carries the same news, and state is read when it matters.
STREAM_MODES = ["messages-tuple", "updates", "custom"]


class ServerRunner(ABC):
    sends_end: ClassVar[bool]  # whether a stream that closes without an `end` frame was broken

    def __init__(self, threads: ServerThreads) -> None:
        self.threads = threads
        self.api = threads.api

    @abstractmethod
    async def _rerun(self, thread_id: str, turn: Turn, prompt: Prompt, choices: Choices) -> RunRequest: ...

    @abstractmethod
    async def _run_body(self, thread_id: str, request: RunRequest) -> Json: ...

    async def prepare(self, thread_id: str, given: Answer | Decisions | Rerun) -> RunRequest:
        match given:
            case Answer():
                return await self._answer(thread_id, given)
            case Decisions(message_id, turn, decisions):
                return await resume_request(self.threads, thread_id, turn, message_id, decisions)
            case Rerun(turn, prompt, choices):
                return await self._rerun(thread_id, turn, prompt, choices)

    def follow(self, thread_id: str, run_id: str, turn: Callable[[], Turn]) -> RunFeed:
        return FrameFeed(partial(self._frames, thread_id, run_id), self.api.reader, turn, self.sends_end)

    async def status(self, thread_id: str, run_id: str) -> RunRecord:
        return await self.api.http.read(self.threads.record, "GET", await self.api.run_path(thread_id, run_id))

    async def start(self, thread_id: str, request: RunRequest) -> RunRecord:
        body = {"stream_mode": STREAM_MODES, "multitask_strategy": "reject", **await self._run_body(thread_id, request)}
        body["metadata"] = {**(body.get("metadata") or {}), MESSAGE_KEY: request.prompt.id}
        return await self.api.http.read(
            self.threads.record, "POST", f"{await self.api.thread_path(thread_id)}/runs", json=body
        )

    async def cancel(self, thread_id: str, run_id: str) -> None:
        path = f"{await self.api.run_path(thread_id, run_id)}/cancel"
        await self.api.http.send("POST", path, params={"action": "interrupt"})

    async def _frames(self, thread_id: str, run_id: str, cursor: str) -> AsyncGenerator[Frame]:
        path = f"{await self.api.run_path(thread_id, run_id)}/stream"
        return self.api.http.frames(path, {"Last-Event-ID": cursor} if cursor else {})

    async def _answer(self, thread_id: str, given: Answer) -> RunRequest:
        """Masks are only for showing, so a choice is sent as the backend holds it."""
        reply, shown = given.turn.last_substantial(), given.turn.question()
        held = {raw.get("tool_call_id"): question_in(raw) for raw in await self.threads.raw_messages(thread_id)}
        real = combined([each for call in (reply.calls if reply else ()) if (each := held.get(call.id))])
        if not shown or not real:
            raise Conflict(TOO_LATE, 409)
        prompt = Prompt(given.message_id, read_answer(shown, given.entries)[0], answers=shown.id, at=time.time())
        return RunRequest(prompt, given.choices, answer_body(prompt, real, *read_answer(real, given.entries)))
