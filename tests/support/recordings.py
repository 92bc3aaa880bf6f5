"""Serves a recording of any dialect to the real server code, one frame at a time.

@simulated
async def test_something():
    async with Replay("plain") as replay:
        await replay.play()  # or: async for frame in replay.steps(): ...
        replay.watch.turns, replay.stack.log, await replay.stack.cold(replay.thread_id)
"""

import asyncio
import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path

import httpx

from chat_app.backends.base import RunRequest
from chat_app.backends.langchain.api import MESSAGE_KEY
from chat_app.backends.langchain.reader import Reader
from tests.support.clock import idle, until
from tests.support.stack import Stack, settled

FOLDER = Path(__file__).parents[1] / "recordings"
STREAMED = sorted(path.parent.name for path in FOLDER.glob("*/stream.sse"))
DEERFLOW = [name for name in STREAMED if not name.startswith("lg-")]
LANGGRAPH = [name for name in STREAMED if name.startswith("lg-")]


@dataclass(frozen=True)
class RecordedFrame:
    raw: bytes
    event: str
    id: str
    data: object


@dataclass
class RecordedRun:
    id: str
    body: dict
    frames: list[RecordedFrame]
    suffix: str = ""  # of the state, history and runs files that were saved after it


@functools.cache
def recorded(name, file):
    path = FOLDER / name / f"{file}.json"
    return json.loads(path.read_bytes()) if path.exists() else None


def history_rows(name, suffix=""):
    """Oldest first. A LangGraph server keeps no such rows."""
    pages = [] if name in LANGGRAPH else recorded(name, f"history{suffix}") or []
    return [row for page in reversed(pages) for row in page["body"]["data"]]


@functools.cache
def runs_of(name):
    """The runs that were streamed, each with the frames of every connection that went on from the one before."""
    runs = []
    for suffix in ("", "-2", "-3", "-4"):
        if not (request := recorded(name, f"request{suffix}")):
            break
        frames = _frames((FOLDER / name / f"stream{suffix}.sse").read_bytes())
        if request["method"] == "POST":
            run_id = request["response"]["headers"]["content-location"].rpartition("/")[2]
            runs.append(RecordedRun(run_id, request["body"], frames))
        elif (request.get("headers") or {}).get("Last-Event-ID", "") == _cursor_after(runs[-1].frames[-1]):
            runs[-1].frames += frames
    for number, run in enumerate(runs, 1):
        run.suffix = f"-{number}" if recorded(name, f"state-{number}") else ""
    return runs


def _frames(body):
    frames = []
    for raw in re.findall(rb".*?\r?\n\r?\n", body, re.DOTALL):
        fields = dict(re.findall(r"(?m)^(\w+): ?([^\r\n]*)", raw.decode()))
        data = json.loads(fields.get("data", "null"))
        frames.append(RecordedFrame(raw, fields.get("event", ""), fields.get("id", ""), data))
    return [frame for frame in frames if frame.event != "end"]


def _cursor_after(frame):
    return frame.data["latest_available_event_id"] if frame.event == "gap" else frame.id


class Replay(httpx.AsyncBaseTransport):
    """The backend as it stood when it had sent `sent` frames of `run`, and a tab that watches it.

    `split` turns a frame's bytes into the pieces that arrive. With `cut`, a connection breaks after every frame.
    A `foreign` run is started by another client, who asks for every stream mode; ours get the modes that they ask for.
    """

    def __init__(self, name, split=lambda raw: [raw], cut=False, foreign=False, **stack_options):
        self.name, self.split, self.cut, self.foreign = name, split, cut, foreign
        self.runs = runs_of(name)
        self.thread_id = recorded(name, "request")["path"].split("/")[-3]
        self.stack = Stack(self, **stack_options)
        self.requests = []
        self.run, self.sent, self.ended = None, 0, False
        self.values = (recorded(name, "state-before") or {}).get("values") or self._values_before()
        self.rows = history_rows(name, "-before")
        self.records = recorded(name, "runs-before") or []
        if not recorded(name, "runs-before"):
            self.records = recorded(name, "runs")[self._position(self.runs[0], "") + 1 :]
            self.rows = [row for row in history_rows(name) if row["run_id"] in {r["run_id"] for r in self.records}]
        if name == "branch":  # its earlier files are those of the thread that it branched from
            self.values, self.records = self._values_before(), []
            self.rows = [row for row in history_rows(name) if row["run_id"] != self.runs[0].id]
        self._posted = {}
        self._delivered = 0
        self._moved = asyncio.Event()

    async def __aenter__(self):
        await self.stack.__aenter__()
        self.watch = await self.stack.open(self.thread_id)
        return self

    async def __aexit__(self, *error):
        await self.stack.__aexit__(*error)

    async def play(self):
        async for _ in self.steps():
            pass
        return self.watch.turns

    async def steps(self):
        """Yields each frame once the server has taken it in. A run ends after its last frame has been yielded."""
        for run in self.runs:
            await self.begin(run)
            for frame in run.frames:
                await self.release()
                yield frame
            await self.end()

    async def begin(self, run, request=None):
        self._next = run
        if request := request or (None if self.foreign else self.request_for(run)):
            await self.stack.send(self.thread_id, request)
        else:
            # Without this mark the run would be polled, and its frames never read.
            self._start(run.body | {"metadata": (run.body.get("metadata") or {}) | {MESSAGE_KEY: ""}})
            self.watch.refresh_soon()
        await until(lambda: self.watch.turns and self.watch.turns[-1].run_id == run.id)

    async def release(self):
        frame = self.run.frames[self.sent]
        self.sent += 1
        if frame.event == "values":
            self.values = frame.data
        self._moved.set()
        await self._caught_up()

    async def end(self):
        self.ended = True
        self.values = recorded(self.name, f"state{self.run.suffix}")["values"]
        self.rows = history_rows(self.name, self.run.suffix)
        self.records = recorded(self.name, f"runs{self.run.suffix}")
        self._moved.set()
        await settled(self.watch)

    async def restart(self, log="full"):
        await self.stack.restart(log)
        self._delivered = 0
        self.watch = await self.stack.open(self.thread_id)
        await self._caught_up()

    def request_for(self, run):
        """The recorded input as a request of ours, under the id that the backend gave it. None if it has no message."""
        if not run.body["input"]:
            return None
        sent = run.body["input"]["messages"][-1]
        sent = sent | {"id": sent.get("id") or self._first_state(run)[-1]["id"].removesuffix("__user")}
        prompt = Reader(self.stack.connection.redactor).message(sent)
        metadata = run.body.get("metadata") or {}
        old = self.watch.turns[-1] if "regenerate_from_run_id" in metadata else None
        replaces = tuple(key for key in (old.run_id, *old.order) if key != prompt.id) if old else ()
        return RunRequest(prompt, body={"input": {"messages": [sent]}, "metadata": metadata}, replaces=replaces)

    async def _caught_up(self):
        await until(lambda: self._delivered >= self.sent)
        await idle()

    def _first_state(self, run):
        """The messages up to the run's own prompt."""
        final = recorded(self.name, f"state{run.suffix}")["values"]
        messages = next((frame.data for frame in run.frames if frame.event == "values"), final)["messages"]
        return messages[: max(index for index, each in enumerate(messages) if each["type"] == "human") + 1]

    def _values_before(self):
        return {"messages": [each for each in self._first_state(self.runs[0])[:-1] if each["type"] != "system"]}

    def _position(self, run, suffix):
        return [record["run_id"] for record in recorded(self.name, f"runs{suffix}")].index(run.id)

    def _start(self, body):
        self.run, self.sent, self.ended, self._delivered = self._next, 0, False, 0
        self._posted[self.run.id], self._cut_at = body, 0
        record = recorded(self.name, f"runs{self.run.suffix}")[self._position(self.run, self.run.suffix)]
        self.records = [record | {"status": "running"}, *self.records]
        return self._record(self.records[0])

    def _record(self, record):
        metadata = self._posted.get(record["run_id"], {}).get("metadata") or {}
        return record | {"metadata": record["metadata"] | metadata}

    async def handle_async_request(self, request):
        self.requests.append(request)
        reply = self.route(request)
        return reply if isinstance(reply, httpx.Response) else httpx.Response(200, json=reply)

    def route(self, request):
        deerflow = self.name in DEERFLOW
        match request.method, request.url.path.removeprefix("/api").strip("/").split("/"):
            case "GET", ["health"] if deerflow:
                return {"service": "deer-flow-gateway"}
            case "GET", ["features"] if deerflow:
                return {}
            case "GET", ["info"] if not deerflow:
                return {"version": "0.16.7", "langgraph_py_version": "1.3.6", "flags": {}}
            case "POST", ["assistants", "search"]:
                return [{"assistant_id": "agent", "graph_id": "agent", "name": "agent", "metadata": {}}]
            case "POST", ["threads", "search"]:
                return [{"thread_id": self.thread_id, "metadata": {}}]
            case "GET", ["threads", _]:
                return {"thread_id": self.thread_id, "metadata": {}, "values": self.values}
            case "GET", ["threads", _, "state"]:
                return recorded(self.name, f"state{self.run.suffix}") if self.ended else {"values": self.values}
            case "GET", ["threads", _, "messages", "page"] if deerflow:
                return {"data": self.rows, "has_more": False, "next_before_seq": None}
            case "GET", ["threads", _, "runs"]:
                return [self._record(record) for record in self.records]
            case "POST", ["threads", _, "runs"]:
                return self._start(json.loads(request.content))
            case "GET", ["threads", _, "runs", run_id]:
                return next(self._record(record) for record in self.records if record["run_id"] == run_id)
            case "GET", ["threads", _, "runs", run_id, "stream"]:
                cursor = request.headers.get("last-event-id")
                body = self._stream(self.run, cursor) if run_id == self.run.id else self._last_bytes()
                return httpx.Response(200, headers={"content-type": "text/event-stream"}, content=body)
        return httpx.Response(404, json={"detail": "Not found"})

    async def _stream(self, run, cursor):
        modes = self._posted[run.id]["stream_mode"]
        # LangGraph's frames can share an id, and a join skips them all. Frames with no id are not kept for a join.
        named = (n for n, each in enumerate(run.frames, 1) if cursor and _cursor_after(each) == cursor)
        position = max(named, default=0 if run.frames[0].id else self.sent)
        while position < self.sent or not self.ended:
            self._delivered = position
            if position == self.sent:
                self._moved.clear()
                await self._moved.wait()
                continue
            frame = run.frames[position]
            position += 1
            if frame.event.startswith("values") and "values" not in modes:
                continue
            for piece in self.split(frame.raw):
                yield piece
            if frame.event == "gap":
                return
            if self.cut and frame.id and (self.name in DEERFLOW or position > self._cut_at):
                self._cut_at = position  # a LangGraph join begins with frames that have come before
                raise httpx.RemoteProtocolError("cut")
        yield self._last_bytes()

    def _last_bytes(self):
        return b"event: end\ndata: null\n\n" if self.name in DEERFLOW else b""
