"""A stand-in for DeerFlow's gateway on loopback. The test plays the agent: `run = gateway.next_run(); run.say(...)`."""

import asyncio
import json
import queue
import re
import socket
import threading
from contextlib import suppress

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from tests.support.conversation import Thread, frame

MODELS = [
    {"name": "deep", "display_name": "Deep", "supports_thinking": True, "supports_reasoning_effort": True},
    {"name": "quick", "display_name": "Quick", "supports_thinking": False, "supports_reasoning_effort": False},
]
HEARTBEAT_SECONDS = 1


def refusal(status, detail="Refused"):
    return JSONResponse({"detail": detail}, status)


class Gateway:
    def __init__(self, port=0):
        self.threads = {}
        self.window = 256
        self.requests = []  # (method, path, body)
        self.on_run = None  # an async function that plays every new run, instead of the test
        self._started = queue.Queue()
        self._rules = []
        self._listener = socket.create_server(("127.0.0.1", port))
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._tasks = set()

    def __enter__(self):
        config = uvicorn.Config(self, log_level="critical", timeout_graceful_shutdown=0.1, lifespan="off")
        self._server = uvicorn.Server(config)
        self._worker = threading.Thread(target=self._server.run, args=([self._listener],), daemon=True)
        self._worker.start()
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._worker.join(5)
        self._listener.close()

    def new_thread(self, title="A thread", turns=0, **options):
        thread = Thread(title=title, **options)
        for number in range(1, turns + 1):
            thread.add_turn(f"Question {number}", f"Answer {number}")
        self.threads[thread.id] = thread
        return thread

    def next_run(self):
        return self._started.get(timeout=15)

    def on(self, method, pattern, reply):
        """Answer matching paths with `await reply(request)`: JSON or a response, or None to go on as usual.

        Returns a function that takes the rule away.
        """
        rule = (method, re.compile(pattern), reply)
        self._rules.insert(0, rule)
        return lambda: self._rules.remove(rule)

    def delay(self, method, pattern, seconds):
        return self.on(method, pattern, lambda _: asyncio.sleep(seconds))

    def refuse(self, method, pattern, status, detail="Refused"):
        return self.on(method, pattern, lambda _: asyncio.sleep(0, refusal(status, detail)))

    def reset(self):
        """Forget everything, so that tests can share one gateway."""
        for run in [run for thread in self.threads.values() for run in thread.runs.values()]:
            run.finish("interrupted")
        self.threads, self.requests, self._rules = {}, [], []
        self.window, self.on_run, self._started = 256, None, queue.Queue()

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        is_json = "json" in request.headers.get("content-type", "")
        body = json.loads(await request.body()) if is_json else None
        self.requests.append((request.method, scope["path"], body))
        reply = None
        for method, pattern, answer in list(self._rules):
            if reply is None and method == request.method and pattern.search(scope["path"]):
                reply = await answer(request)
        reply = self.route(request, body) if reply is None else reply
        await (reply if isinstance(reply, Response) else JSONResponse(reply))(scope, receive, send)

    def route(self, request, body):
        match request.method, request.scope["path"].strip("/").split("/"):
            case "GET", ["health"]:
                return {"service": "deer-flow-gateway"}
            case "GET", ["api", "v1", "auth", "me"]:
                return {"id": "default", "email": "default@example.com", "system_role": "admin", "needs_setup": False}
            case "GET", ["api", "models"]:
                return {"models": MODELS}
            case "GET", ["api", "features"]:
                return {}
            case "POST", ["api", "threads"]:
                return self.threads.setdefault(
                    body["thread_id"], Thread(body["thread_id"], None, body["metadata"])
                ).record()
            case "POST", ["api", "threads", "search"]:
                found = [each for each in self.threads.values() if body["metadata"].items() <= each.metadata.items()]
                found.sort(
                    key=lambda each: (each.metadata.get("deerflow_pinned", False), each.updated_at), reverse=True
                )
                return [each.record() for each in found[body["offset"] :][: body["limit"]]]
            case _, ["api", "threads", thread_id, *rest] if thread_id in self.threads:
                return self._route_thread(request, self.threads[thread_id], rest, body)
        return refusal(404, "Not found")

    def _route_thread(self, request, thread, path, body):
        match request.method, path:
            case "GET", []:
                return thread.record()
            case "PATCH", []:
                thread.metadata |= body["metadata"]
                return thread.record()
            case "DELETE", []:
                return {"success": bool(self.threads.pop(thread.id))}
            case "GET", ["state"]:
                return {"values": thread.state}
            case "POST", ["state"] | ["runs"] if thread.busy:
                return refusal(409, "The thread has an active run")
            case "POST", ["state"]:
                thread.state |= body["values"]
                return {"values": thread.state}
            case "GET", ["messages", "page"]:
                before = request.query_params.get("before_seq")
                return thread.page(before and int(before), int(request.query_params["limit"]))
            case "GET", ["token-usage"]:
                used = 100 * len(thread.rows)
                return {"total_input_tokens": used, "total_output_tokens": 0, "context_usage": {"percentage": 12.0}}
            case "GET", ["runs"]:
                return [run.record() for run in reversed(thread.runs.values())][:100]
            case "POST", ["runs"]:
                return self._start(thread, body).record()
            case "POST", ["runs", "regenerate" | "edit-regenerate", "prepare"]:
                return _prepare(thread, body)
            case _, ["runs", run_id, *rest] if run_id in thread.runs:
                return _route_run(request, thread.runs[run_id], rest)
        return refusal(404, "Not found")

    def _start(self, thread, body):
        if replaced := body.get("metadata", {}).get("regenerate_from_run_id"):
            thread.rows = [row for row in thread.rows if row["run_id"] != replaced]
            thread.state["messages"] = thread.state["messages"][: body["checkpoint"]["length"]]
        run = thread.start(body, self.window)
        if self.on_run:
            self._tasks.add(task := asyncio.create_task(self.on_run(run)))
            task.add_done_callback(self._tasks.discard)
        else:
            self._started.put(run)
        return run


def _prepare(thread, body):
    messages = thread.state["messages"]
    at = max(index for index, each in enumerate(messages) if each["type"] == "human")
    prompt = messages[at] | {"id": messages[at]["id"].removesuffix("__user")}
    replaced = next(row["run_id"] for row in reversed(thread.rows) if row["content"]["type"] == "human")
    length = at - (at > 0 and messages[at - 1]["id"] == prompt["id"])
    if "replacement_text" in body:
        prompt |= {"id": f"edited-{thread.last_seq}", "content": body["replacement_text"]}
    return {
        "input": {"messages": [prompt]},
        "checkpoint": {"length": length},
        "metadata": {"regenerate_from_run_id": replaced},
    }


def _route_run(request, run, path):
    match request.method, path:
        case "GET", []:
            return run.record()
        case "GET", ["events"]:
            return []
        case "GET", ["stream"]:
            return StreamingResponse(_stream(run, request.headers.get("last-event-id")), media_type="text/event-stream")
        case "POST", ["cancel"]:
            run.cancels += 1
            if run.status not in ("running", "interrupted"):
                return refusal(409, "The run is not cancellable")
            run.finish("interrupted")
            return Response(status_code=202)
    return refusal(404, "Not found")


async def _stream(run, last_event_id):
    position, loop, changed = run.first_frame(last_event_id), asyncio.get_running_loop(), asyncio.Event()
    run.listeners.append(wake := lambda: loop.call_soon_threadsafe(changed.set))
    try:
        while True:
            changed.clear()
            is_over, end = run.status != "running", run.readable or len(run.frames)
            if position < end - run.window:
                yield run.gap()
                return
            if position < end:
                yield "".join(run.frames[position:end])
                position = end
            elif is_over and run.sends_end:
                yield frame("end", None)
                return
            else:
                with suppress(TimeoutError):
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await changed.wait()
                if not changed.is_set():
                    yield ": heartbeat\n\n"
    finally:
        run.leave(wake)
