"""Threads on a server that speaks LangGraph's REST API."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from chat_app.backends.base import ThreadSummary, TokenUsage
from chat_app.backends.errors import Conflict
from chat_app.backends.langchain.api import MESSAGE_KEY, PIN_KEY, REPLACES_KEY, TITLE_KEY, Api
from chat_app.backends.langchain.reader import Json, as_list, read_time, read_title
from chat_app.backends.langchain.short_forms import long_form
from chat_app.fold.messages import Prompt, SubtaskStep, Usage
from chat_app.fold.outcome import RecordStatus, RunRecord
from chat_app.fold.thread import Checkpoint, Page

T = TypeVar("T")

SIDECAR_KEY = "deerflow_sidecar"  # marks a side conversation about part of another thread

_STATUS: dict[str, RecordStatus] = {
    "pending": "active",
    "running": "active",
    "success": "success",
    "interrupted": "cancelled",
    "timeout": "timeout",
}


class ServerThreads(ABC):
    def __init__(self, api: Api) -> None:
        self.api = api

    @abstractmethod
    async def rename(self, thread_id: str, title: str) -> None: ...

    async def summaries(self, limit: int, offset: int = 0) -> list[ThreadSummary]:
        return await self._search(limit, offset)

    async def summary(self, thread_id: str) -> ThreadSummary:
        return await self.api.http.read(_summary, "GET", await self.api.thread_path(thread_id))

    async def creation_times(self, limit: int, offset: int = 0) -> dict[str, float]:
        def times(raws: list[Json]) -> dict[str, float]:
            return {str(raw["thread_id"]): read_time(raw.get("created_at")) for raw in raws}

        page = {"limit": limit, "offset": offset, "metadata": self.api.owner_mark}
        query = page | {"select": ["thread_id", "created_at"]}
        return await self.api.http.read(times, "POST", f"{self.api.prefix}/threads/search", json=query)

    async def check_owner(self, thread_id: str) -> None:
        await self.api.thread_path(thread_id)

    async def create(self, thread_id: str, title: str) -> None:
        body = {"thread_id": thread_id, "metadata": {TITLE_KEY: title, **self.api.owner_mark}}
        with suppress(Conflict):  # an earlier attempt at the same send made it
            await self.api.http.send("POST", f"{self.api.prefix}/threads", json=body)

    async def suggest_title(self, thread_id: str, title: str) -> None:
        await self.api.set_metadata(thread_id, {TITLE_KEY: title})

    async def pin(self, thread_id: str, pinned: bool) -> None:
        await self.api.set_metadata(thread_id, {PIN_KEY: pinned})

    async def delete(self, thread_id: str) -> None:
        await self.api.http.send("DELETE", await self.api.thread_path(thread_id))
        self.api.user.owned.pop(thread_id, None)

    async def state(self, thread_id: str, parse: Callable[[Json], T]) -> T:
        return await self.api.http.read(parse, "GET", f"{await self.api.thread_path(thread_id)}/state")

    async def checkpoint(self, thread_id: str) -> Checkpoint:
        return await self.state(thread_id, self._checkpoint)

    async def raw_messages(self, thread_id: str) -> list[Json]:
        """Unredacted, for making a request. They go to no log and no page."""
        return await self.state(thread_id, lambda raw: self.api.reader.listed(raw["values"] or {}))

    async def runs(self, thread_id: str) -> tuple[RunRecord, ...]:
        def records(raws: list[Json]) -> tuple[RunRecord, ...]:
            return tuple(sorted(map(self.record, reversed(raws)), key=lambda record: record.created_at))

        return await self.api.http.read(
            records, "GET", f"{await self.api.thread_path(thread_id)}/runs", params={"limit": 100}
        )

    def attributed(self, checkpoint: Checkpoint, records: tuple[RunRecord, ...]) -> Checkpoint:
        return checkpoint

    async def page(self, thread_id: str, before: int | None = None, limit: int = 50) -> Page:
        return Page()

    async def token_usage(self, thread_id: str) -> TokenUsage:
        return TokenUsage()

    async def subtask_steps(self, thread_id: str, run_id: str, call_id: str) -> tuple[SubtaskStep, ...]:
        return ()

    async def _search(self, limit: int, offset: int, metadata: Json | None = None) -> list[ThreadSummary]:
        wanted = {**(metadata or {}), **self.api.owner_mark}
        query = {"limit": limit, "offset": offset, "metadata": wanted, **self._search_options()}
        path = f"{self.api.prefix}/threads/search"
        return await self.api.http.read(lambda raws: [_summary(raw) for raw in raws], "POST", path, json=query)

    def _search_options(self) -> Json:
        return {}

    def _checkpoint(self, raw: Json) -> Checkpoint:
        values = raw["values"] or {}
        raws, interrupts = self.api.reader.listed(values), self.api.reader.interrupts(raw.get("interrupts"))
        return Checkpoint(
            tuple(self.api.reader.messages(raws)),
            self.api.reader.values(values),
            interrupts,
            aside=self.api.reader.hidden(raws),
        )

    def record(self, raw: Json) -> RunRecord:
        metadata = raw.get("metadata") or {}
        replaced = metadata.get(REPLACES_KEY)
        status = _STATUS.get(raw["status"], "error")
        began, updated = read_time(raw.get("created_at")), read_time(raw.get("updated_at"))
        return RunRecord(
            id=str(raw["run_id"]),
            status=status,
            prompt=self._sent_prompt((raw.get("kwargs") or {}).get("input"), metadata),
            replaces=(str(replaced),) if replaced else (),
            usage=Usage(int(raw.get("total_input_tokens") or 0), int(raw.get("total_output_tokens") or 0)),
            created_at=began,
            seconds=updated - began if status != "active" and 0 < began <= updated else None,
        )

    def _sent_prompt(self, sent: Any, metadata: Json) -> Prompt | None:
        """The prompt in a run's input. Its id is empty if the client that sent it gave none."""
        key = metadata.get(MESSAGE_KEY) or ""
        raws = as_list(sent.get("messages")) if isinstance(sent, dict) else []
        if raws and (last := long_form(raws[-1])):
            prompt = self.api.reader.message({**last, "id": last.get("id") or key})
            return prompt if isinstance(prompt, Prompt) else None
        return Prompt(key, "") if key else None


def _summary(raw: Json) -> ThreadSummary:
    metadata = raw.get("metadata") or {}
    return ThreadSummary(
        id=str(raw["thread_id"]),
        title=read_title((raw.get("values") or {}).get("title")) or read_title(metadata.get(TITLE_KEY)),
        updated_at=read_time(raw.get("updated_at")),
        pinned=metadata.get(PIN_KEY) is True,
        running=raw.get("status") in ("running", "busy"),
        hidden=metadata.get(SIDECAR_KEY) is True,
    )
