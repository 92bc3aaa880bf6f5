"""The dialect of a stock LangGraph server."""

import asyncio
import re
import uuid
from collections.abc import AsyncGenerator

from msgspec.structs import replace

from chat_app.bridge import cursors
from chat_app.bridge.backend import (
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
    ThreadSummary,
    human_message,
    superseded,
)
from chat_app.bridge.errors import BackendError, Conflict, NotFound
from chat_app.bridge.frames import Frame
from chat_app.bridge.wire import Json, read_title
from chat_app.fold.copies import paired
from chat_app.fold.messages import Prompt, ThreadValues
from chat_app.fold.outcome import RunRecord
from chat_app.fold.thread import Checkpoint
from chat_app.fold.turn import Turn

FEATURES = frozenset({"rename", "pin", "delete", "regenerate", "edit", "state_files"})
LARGEST_SEARCH = 1000
HISTORY_PAGE, MAX_HISTORY_PAGES = 10, 100
NO_GRAPH = "The LangGraph server has no graph to run."
NO_CHECKPOINT = "The backend no longer has the checkpoint from before this turn, so it cannot be run again."

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class LangGraph(Backend):
    prefix = ""
    sends_end = False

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

    async def checkpoint(self, thread_id: str) -> Checkpoint:
        checkpoint, metadata = await asyncio.gather(super().checkpoint(thread_id), self._metadata(thread_id))
        stated = ThreadValues(title=read_title(metadata.get(TITLE_KEY)) or None, model=metadata.get("assistant_id"))
        return replace(checkpoint, values=checkpoint.values.updated(stated))

    async def join(self, thread_id: str, run_id: str, cursor: str) -> AsyncGenerator[Frame]:
        return cursors.numbered(await super().join(thread_id, run_id, cursors.join_after(cursor)), cursor)

    async def rerun(self, thread_id: str, turn: Turn, prompt: Prompt, choices: Choices) -> RunRequest:
        body: Json = {"metadata": {REPLACES_KEY: turn.run_id}}
        if prompt.answers:
            # Back to just before the model spoke, so that a tool which was approved once does not run twice.
            body |= {"input": None, "checkpoint_id": await self._checkpoint_without(thread_id, set(turn.order), {})}
            body["metadata"][ANSWERS_KEY] = prompt.answers
        elif not paired((await super().checkpoint(thread_id)).messages)[0].keys().isdisjoint(turn.order):
            body["checkpoint_id"] = await self._checkpoint_without(thread_id, set(turn.order), {"source": "input"})
        if turn.prompt and prompt.text != turn.prompt.text:
            prompt = replace(prompt, id=str(uuid.uuid4()))
        return RunRequest(prompt, choices, body, superseded(turn, prompt))

    async def _checkpoint_without(self, thread_id: str, message_ids: set[str], wanted: Json) -> str:
        """The newest checkpoint with the `wanted` metadata that holds none of these messages."""

        def holds_none(raws: list[Json]) -> dict[str, bool]:
            held = {raw["checkpoint_id"]: (raw["values"] or {}).get("messages") or () for raw in raws}
            return {key: message_ids.isdisjoint(each.get("id") for each in messages) for key, messages in held.items()}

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
        """By a search, because reading the thread itself would bring all its messages along."""
        await self.thread_path(thread_id)

        def metadata(raws: list[Json]) -> Json:
            return next((dict(raw["metadata"] or {}) for raw in raws if raw["thread_id"] == thread_id), {})

        query = {"ids": [thread_id], "select": ["thread_id", "metadata"]}
        return await self.http.read(metadata, "POST", "/threads/search", json=query)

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
        """The state goes on listing the interrupt of a task that has been answered and has finished."""
        finished = (task for task in raw.get("tasks") or () if task.get("result"))
        answered = {each.get("id") for task in finished for each in task.get("interrupts") or ()}
        pending = [each for each in raw.get("interrupts") or () if each.get("id") not in answered]
        return super()._checkpoint(raw | {"interrupts": pending})

    def _record(self, raw: Json) -> RunRecord:
        record, metadata = super()._record(raw), raw.get("metadata") or {}
        resumes = "resume" in ((raw.get("kwargs") or {}).get("command") or {})
        if answers := metadata.get(ANSWERS_KEY) or ("interrupt" if resumes else ""):
            return replace(
                record, prompt=Prompt(metadata.get(MESSAGE_KEY) or f"resume-{record.id}", "", answers=answers)
            )
        return record


def _message(prompt: Prompt) -> Json:
    """Plain text is what the simplest graph expects. Pictures come only with another client's prompt, run again."""
    message = human_message(prompt)
    images = [{"type": "image_url", "image_url": {"url": url}} for url in prompt.pictures if url]
    return message | {"content": message["content"] + images if images else prompt.text}
