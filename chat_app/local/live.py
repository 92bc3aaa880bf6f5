"""One run in progress: drives the graph, records what it produces and publishes it as frames."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from .folder import Folder
from .frames import FrameWindow
from .store import Run, Store
from .wire import Json, describe

MAX_STEP_CHARACTERS = 8000
MESSAGE_META = ("langgraph_node", "langgraph_step", "langgraph_checkpoint_ns")

log = logging.getLogger(__name__)


class LiveRun:
    def __init__(
        self, run: Run, store: Store, folder: Folder, frames: FrameWindow, modes: Collection[str], title: str | None
    ) -> None:
        self.run = run
        self.frames = frames
        self.finished = asyncio.Event()
        self._store = store
        self._folder = folder
        self._modes = modes
        self._title = {"title": title} if title else {}
        self._stop = asyncio.Event()
        self._known_ids: set[str | None] = set()

    def stop(self) -> None:
        self._stop.set()

    async def drive(self, parts: AsyncGenerator[tuple[str, Any]], earlier: list[BaseMessage]) -> None:
        """Follow the graph's stream to its end, or until `stop`, and store the outcome."""
        started = time.monotonic()
        self._known_ids = {message.id for message in earlier}
        self.frames.publish("metadata", {"run_id": self.run.run_id, "thread_id": self.run.thread_id})
        # A task of its own, so that Stop cannot interrupt the bookkeeping below.
        work = asyncio.create_task(self._follow(parts))
        stopped = asyncio.create_task(self._stop.wait())
        try:
            await asyncio.wait([work, stopped], return_when=asyncio.FIRST_COMPLETED)
        finally:
            stopped.cancel()
            work.cancel()
            await asyncio.wait([work])

        if work.cancelled():
            self.run.status = "interrupted"
        elif error := work.exception():
            self.run.status, self.run.error = "error", describe(error)
            # Not its text, in which a provider may quote the key or the prompt.
            status = f" (HTTP {code})" if isinstance(code := getattr(error, "status_code", None), int) else ""
            log.warning("Run %s failed: %s%s", self.run.run_id, type(error).__name__, status)
            self.frames.publish("error", {"message": self.run.error, "name": type(error).__name__})
        else:
            self.run.status = "success"
        try:
            await self._store.set_turn_duration(self.run, round(time.monotonic() - started))
            if files := await asyncio.to_thread(self._folder.changes):
                await self._store.add_event(self.run, "workspace_changes", "workspace", {"files": files}, {})
        finally:
            await self._store.save_run(self.run)

    async def _follow(self, parts: AsyncGenerator[tuple[str, Any]]) -> None:
        if self._title and "updates" in self._modes:
            self.frames.publish("updates", {"TitleMiddleware.after_model": self._title})
        async with aclosing(parts):
            async for mode, data in parts:
                if mode == "messages":
                    message, meta = data
                    data = [message, {key: meta.get(key) for key in MESSAGE_META} | {"model_name": self.run.model_name}]
                elif mode == "values":
                    data = data | self._title
                elif mode == "custom":
                    await self._record_subtask(data)
                else:
                    await self._record_update(data)
                if mode in self._modes:
                    self.frames.publish(mode, data)
                    # Let readers take each frame: a burst must not push them out of the window.
                    await asyncio.sleep(0)

    async def _record_update(self, update: Json) -> None:
        for message in (message for node in update.values() if node for message in node.get("messages", [])):
            # A summary repeats the messages that it keeps.
            if message.id and message.id in self._known_ids:
                continue
            self._known_ids.add(message.id)
            if isinstance(message, AIMessage):
                self.run.context_tokens = self._count_tokens(message)
                self.run.lead_agent_tokens += self.run.context_tokens
                metadata = {"caller": "lead_agent", "usage": message.usage_metadata}
                await self._store.add_event(self.run, "llm.ai.response", "message", message, metadata)
            elif isinstance(message, ToolMessage):
                await self._store.add_event(self.run, "llm.tool.result", "message", message, {})

    async def _record_subtask(self, event: Json) -> None:
        if event["type"] != "task_running":
            return
        message = event["message"]
        place = {"task_id": event["task_id"], "message_index": event["message_index"]}
        step = place | {
            "kind": message.type,
            "text": message.text[:MAX_STEP_CHARACTERS],
            "truncated": len(message.text) > MAX_STEP_CHARACTERS,
        }
        if isinstance(message, AIMessage):
            self.run.subagent_tokens += self._count_tokens(message)
            step["tool_calls"] = [{"name": call["name"], "args": call["args"]} for call in message.tool_calls]
        else:
            step["tool_name"] = message.name
        await self._store.add_event(self.run, "subagent.step", "subagent", step, place)

    def _count_tokens(self, message: AIMessage) -> int:
        if not (usage := message.usage_metadata):
            return 0
        self.run.total_input_tokens += usage["input_tokens"]
        self.run.total_output_tokens += usage["output_tokens"]
        self.run.total_tokens += usage["total_tokens"]
        return usage["total_tokens"]
