"""Threads on a LangGraph server, which keeps only their state."""

import asyncio
from collections.abc import Callable

from msgspec.structs import replace

from chat_app.backends.base import LARGEST_LIST, ThreadSummary
from chat_app.backends.errors import Unavailable
from chat_app.backends.langchain.api import ANSWERS_KEY, MESSAGE_KEY, PIN_KEY, TITLE_KEY
from chat_app.backends.langchain.graph_state import attributed, completed, read_state
from chat_app.backends.langchain.interrupts import edits_in
from chat_app.backends.langchain.reader import Json, read_title
from chat_app.backends.langchain.threads import ServerThreads, T
from chat_app.fold.messages import Prompt, ThreadValues
from chat_app.fold.outcome import RunRecord
from chat_app.fold.thread import Checkpoint


class GraphThreads(ServerThreads):
    async def summaries(self, limit: int, offset: int = 0) -> list[ThreadSummary]:
        """The server knows nothing of pins, so those threads are asked for apart and put first."""
        pinned, recent = await asyncio.gather(
            self._search(LARGEST_LIST, 0, {PIN_KEY: True}), self._recent(offset + limit)
        )
        return [*pinned, *(each for each in recent if not each.pinned)][offset : offset + limit]

    async def rename(self, thread_id: str, title: str) -> None:
        await self.api.set_metadata(thread_id, {TITLE_KEY: title})

    async def state(self, thread_id: str, parse: Callable[[Json], T]) -> T:
        thread, path = await self._thread(thread_id), await self.api.thread_path(thread_id)
        # `langgraph dev` cannot build the state while only some of the branches before a join have finished.
        # It answers 500 and drops the connection, which must therefore not go back to the pool.
        headers = {} if thread.get("status") == "idle" else {"Connection": "close"}
        try:
            address = f"{path}/state?subgraphs=true"
            return await self.api.http.read(lambda raw: parse(completed(raw, thread)), "GET", address, headers=headers)
        except Unavailable as error:
            if error.status != 500:
                raise
        return await self.api.http.read(lambda raw: parse(completed({"values": raw.get("values")}, raw)), "GET", path)

    def attributed(self, checkpoint: Checkpoint, records: tuple[RunRecord, ...]) -> Checkpoint:
        return attributed(checkpoint, records)

    async def metadata(self, thread_id: str) -> Json:
        return (await self._thread(thread_id)).get("metadata") or {}

    async def _thread(self, thread_id: str) -> Json:
        """By a search, because reading the thread itself would bring all its messages along."""
        await self.api.thread_path(thread_id)

        def thread(raws: list[Json]) -> Json:
            return next((raw for raw in raws if raw["thread_id"] == thread_id), {})

        query = {"ids": [thread_id], "select": ["thread_id", "metadata", "status", "interrupts"]}
        return await self.api.http.read(thread, "POST", "/threads/search", json=query)

    async def _recent(self, count: int) -> list[ThreadSummary]:
        found: list[ThreadSummary] = []
        for offset in range(0, count, LARGEST_LIST):
            if len(found) == offset:
                found += await self._search(min(count - offset, LARGEST_LIST), offset)
        return found

    def _search_options(self) -> Json:
        select = ["thread_id", "metadata", "status", "updated_at"]
        return {"sort_by": "updated_at", "sort_order": "desc", "select": select}

    def _checkpoint(self, raw: Json) -> Checkpoint:
        checkpoint, metadata = read_state(self.api.reader, raw), raw["thread_metadata"]
        stated = ThreadValues(title=read_title(metadata.get(TITLE_KEY)) or None, model=metadata.get("assistant_id"))
        return replace(checkpoint, values=checkpoint.values.updated(stated))

    def record(self, raw: Json) -> RunRecord:
        record, metadata = super().record(raw), raw.get("metadata") or {}
        command = (raw.get("kwargs") or {}).get("command") or {}
        if answers := metadata.get(ANSWERS_KEY) or ("interrupt" if "resume" in command else ""):
            prompt = Prompt(metadata.get(MESSAGE_KEY) or f"resume-{record.id}", "", answers=answers)
            return replace(
                record, prompt=prompt, edits=tuple(map(self.api.reader.args, edits_in(command.get("resume"))))
            )
        return record
