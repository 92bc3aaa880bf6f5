"""The stand-in gateway as an httpx transport, with the real one's ways of replacing a turn and of lagging."""

import asyncio
import json
import re
from contextlib import suppress

import httpx
from starlette.requests import Request
from starlette.responses import Response

from tests.support.conversation import frame
from tests.support.gateway import Gateway, refusal

HEARTBEAT_SECONDS = 15


class InProcessGateway(Gateway, httpx.AsyncBaseTransport):
    def __init__(self):
        self.threads = {}
        self.reset()
        self.joins = []  # the cursor of each
        self.history_lags = False  # whether a run's rows wait for its end
        self.flowing = asyncio.Event()
        self.flowing.set()
        self._connection = 0

    def on(self, method, pattern, reply):
        """Answer matching paths with `await reply(proceed)`, where `proceed()` gives the usual response."""
        return super().on(method, pattern, reply)

    def refuse(self, method, pattern, status, detail="Refused"):
        return self.on(method, pattern, lambda _: asyncio.sleep(0, httpx.Response(status, json={"detail": detail})))

    def delay(self, method, pattern, seconds):
        async def late(proceed):
            response = proceed()
            await asyncio.sleep(seconds)
            return response

        return self.on(method, pattern, late)

    def fail(self, method, pattern, error):
        async def broken(_):
            raise error

        return self.on(method, pattern, broken)

    def count(self, method, pattern):
        return sum(verb == method and bool(re.search(pattern, path)) for verb, path, _ in self.requests)

    def cut_streams(self):
        self._connection += 1
        for run in [run for thread in self.threads.values() for run in thread.runs.values()]:
            run._wake()

    async def handle_async_request(self, request):
        body = json.loads(request.content) if request.content else None
        self.requests.append((request.method, request.url.path, body))
        for method, pattern, reply in self._rules:
            if method in (request.method, "*") and pattern.search(request.url.path):
                return await reply(lambda: self._respond(request, body))
        return self._respond(request, body)

    def _respond(self, request, body):
        scope = {"method": request.method, "path": request.url.path, "query_string": request.url.query}
        headers = [(name.lower(), value) for name, value in request.headers.raw]
        reply = self.route(Request({"type": "http", "headers": headers, **scope}), body)
        if isinstance(reply, Response):
            return httpx.Response(reply.status_code, content=reply.body)
        return reply if isinstance(reply, httpx.Response) else httpx.Response(200, json=reply)

    def _route_thread(self, request, thread, path, body):
        match path:
            case ["messages", "page"]:
                rows, hidden = thread.rows, self._hidden_runs(thread)
                thread.rows = [row for row in rows if row["run_id"] not in hidden]
                page = super()._route_thread(request, thread, path, body)
                thread.rows = rows
                return page
            case ["runs", "regenerate" | "edit-regenerate", "prepare"]:
                return _prepare(thread, body)
            case ["runs", run_id, "stream"] if run_id in thread.runs:
                self.joins.append(cursor := request.headers.get("last-event-id"))
                stream = self.stream(thread.runs[run_id], cursor)
                return httpx.Response(200, headers={"content-type": "text/event-stream"}, content=stream)
        return super()._route_thread(request, thread, path, body)

    def _hidden_runs(self, thread):
        hidden = set()
        for run in thread.runs.values():
            metadata = run.body.get("metadata", {})
            if run.status == "success" or (run.status == "running" and "replay_kind" in metadata):
                hidden.add(metadata.get("regenerate_from_run_id"))
            elif "replay_kind" in metadata:
                hidden.add(run.id)
            if run.status == "running" and self.history_lags:
                hidden.add(run.id)
        return hidden

    def _start(self, thread, body):
        before = thread.state["messages"]
        removed = {each["id"] for each in body["input"]["messages"] if each["type"] == "remove"}
        kept = before[: body["checkpoint"]["length"]] if "checkpoint" in body else before
        thread.state["messages"] = [each for each in kept if each["id"] not in removed]
        run = thread.start(body, self.window)

        def roll_back():
            if run.status not in ("running", "success"):
                thread.state["messages"] = before
                run.frames.append(frame("values", thread.state, f"1-{len(run.frames)}"))

        if "replay_kind" in body["metadata"]:
            run.listeners.append(roll_back)
        self._started.put(run)
        return run

    def next_run(self):
        return self._started.get_nowait()

    async def stream(self, run, cursor):
        position, connection, changed = run.first_frame(cursor), self._connection, asyncio.Event()
        run.listeners.append(changed.set)
        try:
            while True:
                await self.flowing.wait()
                changed.clear()
                if connection != self._connection:
                    raise httpx.RemoteProtocolError("cut")
                if position < len(run.frames) - run.window:
                    yield run.gap().encode()
                    return
                if position < len(run.frames):
                    position += 1
                    yield run.frames[position - 1].encode()
                elif run.status != "running" and run.sends_end:
                    yield frame("end", None).encode()
                    return
                else:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(HEARTBEAT_SECONDS):
                            await changed.wait()
                    if not changed.is_set():
                        yield b": heartbeat\n\n"
        finally:
            run.leave(changed.set)


def compact(run, keep):
    """Summarization spares the latest prompt, so there may be a hole between it and the tail."""
    messages = run.thread.state["messages"]
    prompt = next(each for each in reversed(messages) if each["type"] == "human")
    run.thread.state["messages"] = messages[-keep:] if prompt in messages[-keep:] else [prompt, *messages[-keep:]]
    run.compact(keep + 1)


def _prepare(thread, body):
    """It goes back to the last visible prompt, even past a hidden answer."""
    messages = thread.state["messages"]
    visible = [each["type"] == "human" and not each["additional_kwargs"].get("hide_from_ui") for each in messages]
    at = max(index for index, is_visible in enumerate(visible) if is_visible)
    prompt = messages[at] | {"id": messages[at]["id"].removesuffix("__user")}
    run = thread.runs[prompt["additional_kwargs"]["run_id"]]
    metadata = {"regenerate_from_run_id": run.id}
    length = at - (at > 0 and messages[at - 1]["id"] == prompt["id"])
    if "replacement_text" in body:
        if run.status != "success" or body["human_message_id"] != messages[at]["id"]:
            return refusal(409, "Only the latest completed turn can be edited")
        prompt |= {"id": f"edited-{thread.last_seq}", "content": body["replacement_text"]}
        metadata["replay_kind"] = "edit"
    elif run.status != "interrupted" and all(each["id"] != body["message_id"] for each in messages):
        return refusal(404, "Message not found")
    return {"input": {"messages": [prompt]}, "checkpoint": {"length": length}, "metadata": metadata}
