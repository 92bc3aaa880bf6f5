"""The backend interface, with all that its dialects share."""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar
from urllib.parse import quote

from chat_app.backends.errors import Conflict, NotFound
from chat_app.backends.http.client import Http
from chat_app.backends.langchain.frames import Frame
from chat_app.backends.langchain.reader import Json, Reader, as_list, read_time, read_title
from chat_app.backends.langchain.short_forms import long_form
from chat_app.fold.messages import Failure, Prompt, SubtaskStep, Usage
from chat_app.fold.outcome import RecordStatus, RunRecord
from chat_app.fold.text import Text
from chat_app.fold.thread import Checkpoint, Page
from chat_app.fold.turn import Turn

T = TypeVar("T")

# Snapshots repeat the whole state at every step. `updates` carries the same news, and state is read when it matters.
STREAM_MODES = ["messages-tuple", "updates", "custom"]
TITLE_KEY, OWNER_KEY, PIN_KEY = "threadfold_title", "threadfold_owner", "deerflow_pinned"
MESSAGE_KEY, ANSWERS_KEY, REPLACES_KEY = "threadfold_message_id", "threadfold_answers", "regenerate_from_run_id"
SIDECAR_KEY = "deerflow_sidecar"  # marks a side conversation about part of another thread
ID_PATTERN = re.compile(r"[A-Za-z0-9_-]{1,64}")

_STATUS: dict[str, RecordStatus] = {
    "pending": "active",
    "running": "active",
    "success": "success",
    "interrupted": "cancelled",
    "timeout": "timeout",
}


@dataclass(frozen=True)
class Model:
    """A model, or on a server of graphs, a graph."""

    name: str
    label: str
    thinks: bool = False
    takes_effort: bool = False


@dataclass(frozen=True)
class Starter:
    title: str
    prompt: str


@dataclass(frozen=True)
class Profile:
    """What a backend offers. A control shows only if its feature is in `supports`."""

    models: tuple[Model, ...] = ()
    supports: frozenset[str] = frozenset()
    demo: bool = False
    starters: tuple[Starter, ...] = ()


@dataclass(frozen=True)
class ThreadSummary:
    id: str
    title: str
    updated_at: float
    pinned: bool
    running: bool
    hidden: bool = False  # it counts in the backend's pages, but is no chat of its own


@dataclass(frozen=True)
class TokenUsage:
    usage: Usage = field(default_factory=Usage)
    context_percent: float | None = None


@dataclass(frozen=True)
class Choices:
    model: str = ""
    mode: str = ""
    effort: str = ""
    agent: str = ""
    thinks: bool = True  # false when the picked model cannot think


@dataclass(frozen=True)
class RunRequest:
    """`body` holds the dialect's own fields for the input; without it, the prompt is sent as a new message."""

    prompt: Prompt
    choices: Choices = Choices()
    body: Json = field(default_factory=dict)
    replaces: tuple[str, ...] = ()
    earlier_answer: Text = ()


class Backend(ABC):
    prefix: ClassVar[str]
    # Whether a stream that closes without an `end` frame was broken.
    sends_end: ClassVar[bool]
    reader_type: ClassVar[type[Reader]] = Reader

    def __init__(self, http: Http) -> None:
        self.http = http
        self.user = http.user
        self.reader = self.reader_type(http.redactor)

    @abstractmethod
    async def profile(self) -> Profile: ...

    @abstractmethod
    async def rename(self, thread_id: str, title: str) -> None: ...

    @abstractmethod
    async def rerun(self, thread_id: str, turn: Turn, prompt: Prompt, choices: Choices) -> RunRequest:
        """The request that runs the thread's last turn again, with `prompt` as it was or edited."""

    @abstractmethod
    async def _run_body(self, thread_id: str, request: RunRequest) -> Json: ...

    @abstractmethod
    async def explain(self, thread_id: str, record: RunRecord, turn: Turn) -> Failure | None:
        """A cause that the record does not give, for a run that failed, or was cancelled but not from here."""

    def attributed(self, checkpoint: Checkpoint, records: tuple[RunRecord, ...]) -> Checkpoint:
        """The checkpoint with what only the thread's runs tell about it."""
        return checkpoint

    async def page(self, thread_id: str, before: int | None = None, limit: int = 50) -> Page:
        return Page()

    async def token_usage(self, thread_id: str) -> TokenUsage:
        return TokenUsage()

    async def subtask_steps(self, thread_id: str, run_id: str, call_id: str) -> tuple[SubtaskStep, ...]:
        return ()

    async def thread_path(self, thread_id: str) -> str:
        """Every request about a thread is built on this, which is where our own ownership mark is checked."""
        if not ID_PATTERN.fullmatch(thread_id):
            raise NotFound("There is no such chat.", 404)
        path = f"{self.prefix}/threads/{thread_id}"
        if self.user.owns_threads and thread_id not in self.user.owned:
            if await self.http.read(lambda raw: raw["metadata"].get(OWNER_KEY), "GET", path) != self.user.id:
                raise NotFound("There is no such chat.", 404)
            self.user.owned[thread_id] = True
        return path

    async def run_path(self, thread_id: str, run_id: str) -> str:
        return f"{await self.thread_path(thread_id)}/runs/{quote(run_id, safe='')}"

    async def threads(self, limit: int, offset: int = 0) -> list[ThreadSummary]:
        return await self._search(limit, offset)

    async def create_thread(self, thread_id: str, title: str) -> None:
        body = {"thread_id": thread_id, "metadata": {TITLE_KEY: title, **self._owner_mark()}}
        with suppress(Conflict):  # an earlier attempt at the same send made it
            await self.http.send("POST", f"{self.prefix}/threads", json=body)

    async def set_metadata(self, thread_id: str, metadata: Json) -> None:
        await self.http.send("PATCH", await self.thread_path(thread_id), json={"metadata": metadata})

    async def pin(self, thread_id: str, pinned: bool) -> None:
        await self.set_metadata(thread_id, {PIN_KEY: pinned})

    async def delete(self, thread_id: str) -> None:
        await self.http.send("DELETE", await self.thread_path(thread_id))
        self.user.owned.pop(thread_id, None)

    async def state(self, thread_id: str, parse: Callable[[Json], T]) -> T:
        return await self.http.read(parse, "GET", f"{await self.thread_path(thread_id)}/state")

    async def checkpoint(self, thread_id: str) -> Checkpoint:
        return await self.state(thread_id, self._checkpoint)

    async def raw_messages(self, thread_id: str) -> list[Json]:
        """Unredacted, for making a request. They go to no log and no page."""
        return await self.state(thread_id, lambda raw: self.reader.listed(raw["values"] or {}))

    async def runs(self, thread_id: str) -> tuple[RunRecord, ...]:
        """Oldest first. The backend checks ownership here, so this also decides who may read the run log."""

        def records(raws: list[Json]) -> tuple[RunRecord, ...]:
            return tuple(sorted(map(self._record, reversed(raws)), key=lambda record: record.created_at))

        return await self.http.read(records, "GET", f"{await self.thread_path(thread_id)}/runs", params={"limit": 100})

    async def run(self, thread_id: str, run_id: str) -> RunRecord:
        return await self.http.read(self._record, "GET", await self.run_path(thread_id, run_id))

    async def start(self, thread_id: str, request: RunRequest) -> RunRecord:
        body = {"stream_mode": STREAM_MODES, "multitask_strategy": "reject", **await self._run_body(thread_id, request)}
        body["metadata"] = {**(body.get("metadata") or {}), MESSAGE_KEY: request.prompt.id}
        return await self.http.read(self._record, "POST", f"{await self.thread_path(thread_id)}/runs", json=body)

    async def cancel(self, thread_id: str, run_id: str) -> None:
        path = f"{await self.run_path(thread_id, run_id)}/cancel"
        await self.http.send("POST", path, params={"action": "interrupt"})

    async def join(self, thread_id: str, run_id: str, cursor: str) -> AsyncGenerator[Frame]:
        path = f"{await self.run_path(thread_id, run_id)}/stream"
        return self.http.frames(path, {"Last-Event-ID": cursor} if cursor else {})

    async def _search(self, limit: int, offset: int, metadata: Json | None = None) -> list[ThreadSummary]:
        wanted = {**(metadata or {}), **self._owner_mark()}
        query = {"limit": limit, "offset": offset, "metadata": wanted, **self._search_options()}
        path = f"{self.prefix}/threads/search"
        return await self.http.read(lambda raws: [_summary(raw) for raw in raws], "POST", path, json=query)

    def _search_options(self) -> Json:
        return {}

    def _owner_mark(self) -> Json:
        return {OWNER_KEY: self.user.id} if self.user.owns_threads else {}

    def _checkpoint(self, raw: Json) -> Checkpoint:
        values = raw["values"] or {}
        raws, interrupts = self.reader.listed(values), self.reader.interrupts(raw.get("interrupts"))
        return Checkpoint(
            tuple(self.reader.messages(raws)), self.reader.values(values), interrupts, aside=self.reader.hidden(raws)
        )

    def _record(self, raw: Json) -> RunRecord:
        metadata = raw.get("metadata") or {}
        replaced = metadata.get(REPLACES_KEY)
        status = _STATUS.get(raw["status"], "error")
        began, updated = read_time(raw.get("created_at")), read_time(raw.get("updated_at"))
        return RunRecord(
            id=str(raw["run_id"]),
            status=status,
            stop_reason=str(raw.get("stop_reason") or ""),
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
            prompt = self.reader.message({**last, "id": last.get("id") or key})
            return prompt if isinstance(prompt, Prompt) else None
        return Prompt(key, "") if key else None


def human_message(prompt: Prompt, extra: Json | None = None) -> Json:
    files = [
        {"filename": each.name, "size": each.size, "path": each.path, "status": "uploaded"} for each in prompt.files
    ]
    return {
        "type": "human",
        "id": prompt.id,
        "content": [{"type": "text", "text": prompt.text}],
        "additional_kwargs": {**({"files": files} if files else {}), **(extra or {})},
    }


def superseded(turn: Turn, prompt: Prompt) -> tuple[str, ...]:
    return tuple(key for key in (turn.run_id, *turn.order) if key and key != prompt.id)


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
