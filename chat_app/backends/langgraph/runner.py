"""The dialect of a stock LangGraph server."""

import asyncio
import re
import uuid
from collections.abc import AsyncGenerator, Callable
from urllib.parse import quote

from msgspec.structs import replace

from chat_app.backends.base import (
    ANSWERS_KEY,
    MESSAGE_KEY,
    PIN_KEY,
    REPLACES_KEY,
    TITLE_KEY,
    Backend,
    Choices,
    Model,
    Profile,
    RunRequest,
    T,
    ThreadSummary,
    human_message,
    superseded,
)
from chat_app.backends.errors import BackendError, Conflict, NotFound, Unavailable
from chat_app.backends.langchain.frames import Frame
from chat_app.backends.langchain.interrupts import edits_in
from chat_app.backends.langchain.reader import Json, read_title
from chat_app.backends.langchain.short_forms import GraphReader
from chat_app.backends.langgraph import cursors
from chat_app.backends.langgraph.state import attributed, completed, read_state
from chat_app.fold.copies import paired
from chat_app.fold.messages import Failure, Prompt, ThreadValues
from chat_app.fold.outcome import NO_ANSWER, RunRecord
from chat_app.fold.thread import Checkpoint
from chat_app.fold.turn import Turn

FEATURES = frozenset({"rename", "pin", "delete", "regenerate", "edit", "state_files"})
LARGEST_SEARCH = 1000
HISTORY_PAGE, MAX_HISTORY_PAGES = 10, 100
NO_GRAPH = "The LangGraph server has no graph to run."
NO_CHECKPOINT = "The backend no longer has the checkpoint from before this turn, so it cannot be run again."
NO_MESSAGES = "This graph has no “messages” in its state, so it never got your message."
OTHER_KEY = "The graph wrote no reply under “messages” in its state, which is where Threadfold reads it."

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class LangGraph(Backend):
    prefix = ""
    sends_end = False
    reader_type = GraphReader

    async def profile(self) -> Profile:
        return Profile(await self._graphs(), FEATURES)

    async def thread_path(self, thread_id: str) -> str:
        if not _UUID.fullmatch(thread_id):
            raise NotFound("There is no such chat.", 404)
        return await super().thread_path(thread_id)

    async def threads(self, limit: int, offset: int = 0) -> list[ThreadSummary]:
        """The server knows nothing of pins, so those threads are asked for apart and put first."""
        pinned, recent = await asyncio.gather(
            self._search(LARGEST_SEARCH, 0, {PIN_KEY: True}), self._recent(offset + limit)
        )
        return [*pinned, *(each for each in recent if not each.pinned)][offset : offset + limit]

    async def rename(self, thread_id: str, title: str) -> None:
        await self.set_metadata(thread_id, {TITLE_KEY: title})

    async def state(self, thread_id: str, parse: Callable[[Json], T]) -> T:
        thread, path = await self._thread(thread_id), await self.thread_path(thread_id)
        # `langgraph dev` cannot build the state while only some of the branches before a join have finished.
        # It answers 500 and drops the connection, which must therefore not go back to the pool.
        headers = {} if thread.get("status") == "idle" else {"Connection": "close"}
        try:
            address = f"{path}/state?subgraphs=true"
            return await self.http.read(lambda raw: parse(completed(raw, thread)), "GET", address, headers=headers)
        except Unavailable as error:
            if error.status != 500:
                raise
        return await self.http.read(lambda raw: parse(completed({"values": raw.get("values")}, raw)), "GET", path)

    def attributed(self, checkpoint: Checkpoint, records: tuple[RunRecord, ...]) -> Checkpoint:
        return attributed(checkpoint, records)

    async def explain(self, thread_id: str, record: RunRecord, turn: Turn) -> Failure | None:
        if record.status not in ("success", "error") or turn.last_reply:
            return None
        graph = quote(str((await self._metadata(thread_id)).get("assistant_id")), safe="")
        keys = await self.http.read(_state_keys, "GET", f"/assistants/{graph}/schemas")
        if keys and "messages" not in keys:
            return Failure("no_messages", f"{NO_MESSAGES} ({turn.failure.message})" if turn.failure else NO_MESSAGES)
        return replace(NO_ANSWER, message=OTHER_KEY) if record.status == "success" else None

    async def join(self, thread_id: str, run_id: str, cursor: str) -> AsyncGenerator[Frame]:
        return cursors.numbered(await super().join(thread_id, run_id, cursors.join_after(cursor)), cursor)

    async def rerun(self, thread_id: str, turn: Turn, prompt: Prompt, choices: Choices) -> RunRequest:
        body: Json = {"metadata": {REPLACES_KEY: turn.run_id}}
        if prompt.answers:
            # Back to just before the model spoke, so that a tool which was approved once does not run twice.
            body |= {"input": None, "checkpoint_id": await self._checkpoint_without(thread_id, set(turn.order), {})}
            body["metadata"][ANSWERS_KEY] = prompt.answers
        elif not paired((await self.checkpoint(thread_id)).messages)[0].keys().isdisjoint(turn.order):
            body["checkpoint_id"] = await self._checkpoint_without(thread_id, set(turn.order), {"source": "input"})
        if turn.prompt and prompt.text != turn.prompt.text:
            prompt = replace(prompt, id=str(uuid.uuid4()))
        return RunRequest(prompt, choices, body, superseded(turn, prompt))

    async def _checkpoint_without(self, thread_id: str, message_ids: set[str], wanted: Json) -> str:
        """The newest checkpoint with the `wanted` metadata that holds none of these messages."""

        def holds_none(raws: list[Json]) -> dict[str, bool]:
            held = {raw["checkpoint_id"]: self.reader.listed(raw["values"] or {}) for raw in raws}
            return {key: message_ids.isdisjoint(each["id"] for each in messages) for key, messages in held.items()}

        path = f"{await self.thread_path(thread_id)}/history"
        query: Json = {"limit": HISTORY_PAGE, "metadata": wanted}
        for _ in range(MAX_HISTORY_PAGES):
            page = await self.http.read(holds_none, "POST", path, json=query)
            if found := next((key for key, is_clear in page.items() if is_clear), None):
                return found
            if len(page) < HISTORY_PAGE:
                break
            query["before"] = {"configurable": {"checkpoint_id": list(page)[-1]}}
        raise Conflict(NO_CHECKPOINT, 409)

    async def _run_body(self, thread_id: str, request: RunRequest) -> Json:
        # The state belongs to the graph that wrote it, which the server notes at the thread's first run.
        graph = (await self._metadata(thread_id)).get("assistant_id") or request.choices.model
        if not graph and not (graph := next((each.name for each in await self._graphs()), "")):
            raise BackendError(NO_GRAPH)
        return {
            "assistant_id": graph,
            "input": {"messages": [_message(request.prompt)]},
            "stream_subgraphs": True,
            "stream_resumable": True,
            **request.body,
        }

    async def _graphs(self) -> tuple[Model, ...]:
        def graphs(raws: list[Json]) -> tuple[Model, ...]:
            found = (Model(str(raw["assistant_id"]), str(raw.get("name") or raw["graph_id"])) for raw in raws)
            return tuple(sorted(found, key=lambda graph: graph.label.casefold()))

        return await self.http.read(graphs, "POST", "/assistants/search", json={"limit": LARGEST_SEARCH})

    async def _metadata(self, thread_id: str) -> Json:
        return (await self._thread(thread_id)).get("metadata") or {}

    async def _thread(self, thread_id: str) -> Json:
        """By a search, because reading the thread itself would bring all its messages along."""
        await self.thread_path(thread_id)

        def thread(raws: list[Json]) -> Json:
            return next((raw for raw in raws if raw["thread_id"] == thread_id), {})

        query = {"ids": [thread_id], "select": ["thread_id", "metadata", "status", "interrupts"]}
        return await self.http.read(thread, "POST", "/threads/search", json=query)

    async def _recent(self, count: int) -> list[ThreadSummary]:
        found: list[ThreadSummary] = []
        for offset in range(0, count, LARGEST_SEARCH):
            if len(found) == offset:
                found += await self._search(min(count - offset, LARGEST_SEARCH), offset)
        return found

    def _search_options(self) -> Json:
        select = ["thread_id", "metadata", "status", "updated_at"]
        return {"sort_by": "updated_at", "sort_order": "desc", "select": select}

    def _checkpoint(self, raw: Json) -> Checkpoint:
        checkpoint, metadata = read_state(self.reader, raw), raw["thread_metadata"]
        stated = ThreadValues(title=read_title(metadata.get(TITLE_KEY)) or None, model=metadata.get("assistant_id"))
        return replace(checkpoint, values=checkpoint.values.updated(stated))

    def _record(self, raw: Json) -> RunRecord:
        record, metadata = super()._record(raw), raw.get("metadata") or {}
        command = (raw.get("kwargs") or {}).get("command") or {}
        if answers := metadata.get(ANSWERS_KEY) or ("interrupt" if "resume" in command else ""):
            prompt = Prompt(metadata.get(MESSAGE_KEY) or f"resume-{record.id}", "", answers=answers)
            return replace(record, prompt=prompt, edits=tuple(map(self.reader.args, edits_in(command.get("resume")))))
        return record


def _state_keys(schemas: Json) -> list[str]:
    return list((schemas.get("state_schema") or {}).get("properties") or ())


def _message(prompt: Prompt) -> Json:
    """Plain text is what the simplest graph expects. Pictures come only with another client's prompt, run again."""
    message = human_message(prompt)
    images = [{"type": "image_url", "image_url": {"url": url}} for url in prompt.pictures if url]
    return message | {"content": message["content"] + images if images else prompt.text}
