"""Runs on a LangGraph server."""

import uuid
from collections.abc import AsyncGenerator
from urllib.parse import quote

from msgspec.structs import replace

from chat_app.backends.base import LARGEST_LIST, Choices, Model, Profile, RunRequest
from chat_app.backends.errors import BackendError, Conflict
from chat_app.backends.http.client import Frame
from chat_app.backends.langchain.api import ANSWERS_KEY, REPLACES_KEY
from chat_app.backends.langchain.inputs import human_message, superseded
from chat_app.backends.langchain.reader import Json
from chat_app.backends.langchain.runner import ServerRunner
from chat_app.backends.langgraph import cursors
from chat_app.backends.langgraph.threads import GraphThreads
from chat_app.fold.copies import paired
from chat_app.fold.messages import Failure, Prompt
from chat_app.fold.outcome import NO_ANSWER, RunRecord
from chat_app.fold.turn import Turn

HISTORY_PAGE, MAX_HISTORY_PAGES = 10, 100
NO_GRAPH = "The LangGraph server has no graph to run."
NO_CHECKPOINT = "The backend no longer has the checkpoint from before this turn, so it cannot be run again."
NO_MESSAGES = "This graph has no “messages” in its state, so it never got your message."
OTHER_KEY = "The graph wrote no reply under “messages” in its state, which is where Threadfold reads it."


class GraphRunner(ServerRunner):
    sends_end = False

    def __init__(self, threads: GraphThreads) -> None:
        super().__init__(threads)
        self._metadata = threads.metadata

    async def profile(self) -> Profile:
        return Profile(await self._graphs())

    async def explain(self, thread_id: str, record: RunRecord, turn: Turn) -> Failure | None:
        if record.status not in ("success", "error") or turn.last_reply:
            return None
        graph = quote(str((await self._metadata(thread_id)).get("assistant_id")), safe="")
        keys = await self.api.http.read(_state_keys, "GET", f"/assistants/{graph}/schemas")
        if keys and "messages" not in keys:
            return Failure("no_messages", f"{NO_MESSAGES} ({turn.failure.message})" if turn.failure else NO_MESSAGES)
        return replace(NO_ANSWER, message=OTHER_KEY) if record.status == "success" else None

    async def _frames(self, thread_id: str, run_id: str, cursor: str) -> AsyncGenerator[Frame]:
        return cursors.numbered(await super()._frames(thread_id, run_id, cursors.join_after(cursor)), cursor)

    async def _rerun(self, thread_id: str, turn: Turn, prompt: Prompt, choices: Choices) -> RunRequest:
        body: Json = {"metadata": {REPLACES_KEY: turn.run_id}}
        if prompt.answers:
            # Back to just before the model spoke, so that a tool which was approved once does not run twice.
            body |= {"input": None, "checkpoint_id": await self._checkpoint_without(thread_id, set(turn.order), {})}
            body["metadata"][ANSWERS_KEY] = prompt.answers
        elif not paired((await self.threads.checkpoint(thread_id)).messages)[0].keys().isdisjoint(turn.order):
            body["checkpoint_id"] = await self._checkpoint_without(thread_id, set(turn.order), {"source": "input"})
        if turn.prompt and prompt.text != turn.prompt.text:
            prompt = replace(prompt, id=str(uuid.uuid4()))
        return RunRequest(prompt, choices, body, superseded(turn, prompt))

    async def _checkpoint_without(self, thread_id: str, message_ids: set[str], wanted: Json) -> str:
        """The newest checkpoint with the `wanted` metadata that holds none of these messages."""

        def holds_none(raws: list[Json]) -> dict[str, bool]:
            held = {raw["checkpoint_id"]: self.api.reader.listed(raw["values"] or {}) for raw in raws}
            return {key: message_ids.isdisjoint(each["id"] for each in messages) for key, messages in held.items()}

        path = f"{await self.api.thread_path(thread_id)}/history"
        query: Json = {"limit": HISTORY_PAGE, "metadata": wanted}
        for _ in range(MAX_HISTORY_PAGES):
            page = await self.api.http.read(holds_none, "POST", path, json=query)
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

        return await self.api.http.read(graphs, "POST", "/assistants/search", json={"limit": LARGEST_LIST})


def _state_keys(schemas: Json) -> list[str]:
    return list((schemas.get("state_schema") or {}).get("properties") or ())


def _message(prompt: Prompt) -> Json:
    """Plain text is what the simplest graph expects. Pictures come only with another client's prompt, run again."""
    message = human_message(prompt)
    images = [{"type": "image_url", "image_url": {"url": url}} for url in prompt.pictures if url]
    return message | {"content": message["content"] + images if images else prompt.text}
