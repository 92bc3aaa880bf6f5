"""Threads and their runs: who may start one, and from which state.

Each run has a checkpoint line of its own, seeded with the state that it continues from. Regenerating
seeds from the turn before, and all older lines can be deleted, so disk use follows the conversation's length.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, Self

from langchain_core.messages import HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import StateSnapshot

from .agent.context import RunContext
from .agent.graph import Agent, Graph
from .bodies import NewRun, RunOptions
from .folder import Folder
from .frames import FrameWindow
from .live import LiveRun
from .store import Run, Store
from .wire import Json, Refusal, dump_message

REPLAY_SECONDS = 60
TITLE_LENGTH = 60


class Backend:
    def __init__(self, agent: Agent, store: Store, checkpoints: AsyncSqliteSaver, data_dir: Path, window: int) -> None:
        self.agent = agent
        self.store = store
        self.live: dict[str, LiveRun] = {}
        """By run id: the active runs, and those that ended recently enough to be replayed."""
        self._checkpoints = checkpoints
        self._data_dir = data_dir
        self._window = window
        self._graphs: dict[tuple[bool, bool], Graph] = {}
        self._busy: set[str] = set()
        self._drivers: dict[str, asyncio.Task[None]] = {}

    @classmethod
    @asynccontextmanager
    async def open(cls, agent: Agent, data_dir: Path, window: int) -> AsyncIterator[Self]:
        async with (
            Store.open(data_dir / "threads.sqlite") as store,
            AsyncSqliteSaver.from_conn_string(str(data_dir / "checkpoints.sqlite")) as checkpoints,
        ):
            await checkpoints.setup()
            await checkpoints.conn.executescript("PRAGMA secure_delete = ON")
            for run in await store.unfinished_runs():
                run.status, run.stop_reason = "error", "orphan_recovered"
                await store.save_run(run)
            backend = cls(agent, store, checkpoints, data_dir, window)
            try:
                yield backend
            finally:
                for driver in backend._drivers.values():
                    driver.cancel()
                await asyncio.gather(*backend._drivers.values(), return_exceptions=True)
                await store.scrub(checkpoints.conn)

    def folder(self, thread_id: str) -> Folder:
        return Folder(self._data_dir / "files" / thread_id)

    @contextmanager
    def exclusive(self, thread_id: str) -> Iterator[None]:
        """Keep runs and other changes away from a thread; refuses if one is under way."""
        if thread_id in self._busy or thread_id in self._drivers:
            raise Refusal(409, f"Thread {thread_id} already has an active run")
        self._busy.add(thread_id)
        try:
            yield
        finally:
            self._busy.remove(thread_id)

    async def state(self, thread_id: str) -> StateSnapshot:
        latest = await self.store.latest_run(thread_id)
        return await self._snapshot(latest.run_id if latest else None)

    async def delete(self, thread_id: str) -> None:
        with self.exclusive(thread_id):
            await self.store.thread(thread_id)
            await self.store.note_deletion()
            for run in await self.store.runs(thread_id):
                await self._checkpoints.adelete_thread(run.run_id)
            await asyncio.to_thread(self.folder(thread_id).remove)
            # Last, so that a deletion which fails halfway can be asked for again.
            await self.store.delete_thread(thread_id)

    async def start(self, thread_id: str, request: NewRun) -> Run:
        with self.exclusive(thread_id):
            thread = await self.store.thread(thread_id)
            run_id = str(uuid.uuid4())
            message = request.input.messages[0].stamped(run_id)
            metadata = request.metadata or {}
            latest = await self.store.latest_run(thread_id)
            replaces = metadata.get("regenerate_from_run_id")
            retried = None if replaces else await self.store.run_answering(thread_id, str(message.id))
            if replaces and not (latest and latest.run_id == replaces):
                raise Refusal(409, "Only the latest turn can be run again")
            if retried and (retried.run_id != (latest and latest.run_id) or await self._answered(retried)):
                return retried

            latest_id = latest.run_id if latest else None
            run = Run(
                run_id=run_id,
                thread_id=thread_id,
                metadata=metadata,
                kwargs={"input": {"messages": [dump_message(message)]}, "config": request.config.model_dump()},
                model_name=self.agent.model_name,
                message_id=str(message.id),
                base_run_id=latest.base_run_id if latest and (replaces or retried) else latest_id,
            )
            values = (await self._snapshot(run.base_run_id if replaces else latest_id)).values
            values = values | {"messages": [*values.get("messages", []), *([] if retried else [message])]}
            # Seeded before the run is stored, so that a crash in between cannot leave the thread without a state.
            await self._graph(request.context).aupdate_state(_line(run_id), values, as_node="model")
            await self.store.save_run(run)
            if latest and replaces:
                await self.store.replace_turn(latest, run)
            if not retried:
                await self.store.add_event(run, "llm.human.input", "message", message, {"caller": "lead_agent"})
            await self._drop_checkpoints(latest, keep=run.base_run_id)
            if not (title := thread["values"].get("title")) and (title := _title(message)):
                await self.store.set_title(thread_id, title)
            self._launch(run, request, values, title)
            return run

    def _launch(self, run: Run, request: NewRun, values: Json, title: str | None) -> None:
        folder = self.folder(run.thread_id)
        live = LiveRun(run, self.store, folder, FrameWindow(run.run_id, self._window), request.graph_modes, title)
        # Updates and custom events are recorded, whether or not the caller wants them streamed.
        modes: Any = [*request.graph_modes | {"updates", "custom"}]
        config: RunnableConfig = {**_line(run.run_id), "recursion_limit": request.config.recursion_limit}
        parts: Any = self._graph(request.context).astream(
            {"messages": []}, config, context=RunContext(folder), stream_mode=modes
        )

        async def drive() -> None:
            try:
                await live.drive(parts, values["messages"])
            finally:
                # Free the thread first: whoever reads `end` may start the next run at once.
                del self._drivers[run.thread_id]
                live.frames.close()
                live.finished.set()
                asyncio.get_running_loop().call_later(REPLAY_SECONDS, self.live.pop, run.run_id)

        self.live[run.run_id] = live
        self._drivers[run.thread_id] = asyncio.create_task(drive())

    def _graph(self, options: RunOptions) -> Graph:
        # The demo's script needs every tool, whichever mode is asked for.
        key = (options.is_plan_mode or self.agent.demo, options.subagent_enabled or self.agent.demo)
        if key not in self._graphs:
            self._graphs[key] = self.agent.build(self._checkpoints, plan=key[0], subagents=key[1])
        return self._graphs[key]

    async def _snapshot(self, run_id: str | None) -> StateSnapshot:
        return await self._graph(RunOptions()).aget_state(_line(run_id or "empty"))

    async def _answered(self, run: Run) -> bool:
        return run.status == "success" and bool((await self._snapshot(run.run_id)).values["messages"][-1].text)

    async def _drop_checkpoints(self, run: Run | None, keep: str | None) -> None:
        for line in (run.run_id, run.base_run_id) if run else ():
            if line and line != keep:
                await self._checkpoints.adelete_thread(line)


def _line(run_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": run_id}}


def _title(message: HumanMessage) -> str:
    text = " ".join(message.text.split())
    text = text or ", ".join(file["filename"] for file in message.additional_kwargs.get("files", []))
    return text if len(text) <= TITLE_LENGTH else f"{text[: TITLE_LENGTH - 1].rstrip()}…"
