"""Threads and runs as DeerFlow's gateway keeps them, moved one step at a time by a test. No I/O."""

import json
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime

STATE_MESSAGES = 200  # summarization keeps a real checkpoint bounded too


def new_id():
    return str(uuid.uuid4())


def now():
    return datetime.now(UTC).isoformat()


def message(kind, content, **fields):
    return {"type": kind, "id": new_id(), "content": content, "name": None, "additional_kwargs": {}} | fields


def call(name, **args):
    return {"name": name, "args": args, "id": f"call_{new_id()[:8]}", "type": "tool_call"}


def result(to, content, **fields):
    return message("tool", content, name=to["name"], tool_call_id=to["id"], status="success") | fields


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def frame(event, data, frame_id=None):
    id_line = f"id: {frame_id}\n" if frame_id else ""
    return f"event: {event}\ndata: {json.dumps(data, ensure_ascii=False)}\n{id_line}\n"


class Thread:
    def __init__(self, thread_id=None, title=None, metadata=None):
        self.id = thread_id or new_id()
        self.metadata = metadata or {}
        self.updated_at = now()
        self.state = {"messages": [], "title": title}
        self.rows = []
        self.runs = {}
        self.last_seq = 0

    def add_turn(self, question, answer):
        """A finished turn that is in history and state, as if it ran before anyone watched."""
        run_id = new_id()
        self.store(message("human", question), run_id)
        self.store(message("ai", answer), run_id)

    def store(self, item, run_id, history=True):
        kept = self.state["messages"]
        if any(each["id"] == item["id"] for each in kept):
            self.state["messages"] = [item if each["id"] == item["id"] else each for each in kept]
        else:
            self.state["messages"] = [*kept[1 - STATE_MESSAGES :], item]
        if history:
            stripped = item | {"id": None} if item["type"] == "tool" else item
            self.last_seq += 1
            self.rows.append({"seq": self.last_seq, "run_id": run_id, "content": stripped, "created_at": now()})

    def page(self, before=None, limit=50):
        rows = [row for row in self.rows if before is None or row["seq"] < before]
        has_more = len(rows) > limit
        return {
            "data": rows[-limit:],
            "has_more": has_more,
            "next_before_seq": rows[-limit]["seq"] if has_more else None,
        }

    def start(self, body, window=256):
        run = Run(self, body, window)
        self.runs[run.id], self.updated_at = run, now()
        return run

    def start_elsewhere(self, text, window=256):
        """A run that another Threadfold starts."""
        prompt = message("human", text)
        marks = {"on_disconnect": "continue", "metadata": {"threadfold_message_id": prompt["id"]}}
        return self.start({"input": {"messages": [prompt]}, **marks}, window)

    @property
    def busy(self):
        return any(run.status == "running" for run in self.runs.values())

    def record(self):
        status = "running" if self.busy else "idle"
        summary = {"thread_id": self.id, "status": status, "metadata": self.metadata, "updated_at": self.updated_at}
        return summary | {"values": {"title": self.state["title"]}}


class Run:
    def __init__(self, thread, body, window):
        self.id, self.thread, self.body, self.window = new_id(), thread, body, window
        self.created_at = self.updated_at = now()
        self.status, self.stop_reason = "running", None
        self.modes = body.get("stream_mode") or ["messages-tuple", "values", "updates", "custom"]
        self.frames = []
        self.readable = None
        self.sends_end = True
        self.cancels = 0
        self.listeners = []  # one for each open stream
        self.prompt = body["input"]["messages"][-1]
        self.publish("metadata", {"run_id": self.id, "thread_id": thread.id})

    @property
    def text(self):
        content = self.prompt["content"]
        return content if isinstance(content, str) else content[0]["text"]

    def publish(self, event, data):
        mode = event.partition("|")[0].replace("messages", "messages-tuple")
        if self.status == "running" and (mode in self.modes or mode in ("metadata", "error")):
            self.frames.append(frame(event, data, f"1-{len(self.frames)}"))
            self._wake()

    def echo(self):
        """Store the prompt. On the first turn a hidden reminder takes its id."""
        extra = (self.prompt.get("additional_kwargs") or {}) | {"run_id": self.id, "timestamp": now()}
        stored = self.prompt | {"additional_kwargs": extra}
        if not self.thread.state["messages"]:
            reminder = message("system", "hidden reminder", id=stored["id"], additional_kwargs={"hide_from_ui": True})
            self.thread.store(reminder, self.id, history=False)
            stored |= {"id": f"{stored['id']}__user"}
        self.commit(stored)
        return self

    def chunk(self, message_id, text="", **fields):
        self.publish("messages", [message("AIMessageChunk", text, id=message_id) | fields, {"langgraph_node": "model"}])

    def commit(self, item, history=True, **state):
        """Store a whole message, and any other keys of state."""
        if self.status != "running":
            return
        self.thread.store(item, self.id, history)
        self.thread.state |= state
        node = "model" if item["type"] == "ai" else "tools"
        if item["type"] != "ai":
            self.publish("messages", [item, {"langgraph_node": node}])
        self.publish("updates", {node: {"messages": [item], **state}})
        self.publish("values", self.thread.state)

    def say(self, text="", *calls, size=8):
        """Stream one reply, its text and then its calls' arguments, and store it."""
        reply = message("ai", text, tool_calls=list(calls))
        for piece in pieces(text, size):
            self.chunk(reply["id"], piece)
        for index, each in enumerate(calls):
            head = {"name": each["name"], "id": each["id"]}
            for piece in pieces(json.dumps(each["args"]), size * 3):
                self.chunk(reply["id"], tool_call_chunks=[head | {"args": piece, "index": index}])
                head = {"name": None, "id": None}
        self.commit(reply)
        return reply

    def compact(self, keep=2):
        kept = self.thread.state["messages"] = self.thread.state["messages"][-keep:]
        removal = {"type": "remove", "id": "__remove_all__", "content": ""}
        self.publish("updates", {"SummarizationMiddleware.before_model": {"messages": [removal, *kept]}})
        self.publish("values", self.thread.state)

    def finish(self, status="success", stop_reason=None):
        if self.status == "running":
            self.status, self.stop_reason, self.updated_at = status, stop_reason, now()
            self._wake()

    def leave(self, listener):
        """By default, any reader that leaves the stream cancels the run."""
        self.listeners.remove(listener)
        if self.body.get("on_disconnect") != "continue":
            self.finish("interrupted")

    def answer(self, text):
        self.echo().say(text)
        self.finish()

    @contextmanager
    def held_back(self):
        """What is published inside the block reaches readers all at once."""
        self.readable = len(self.frames)
        yield
        self.readable = None
        self._wake()

    def _wake(self):
        for listener in list(self.listeners):
            listener()

    def first_frame(self, last_event_id):
        return int(last_event_id.split("-")[1]) + 1 if last_event_id else max(0, len(self.frames) - self.window)

    def gap(self):
        return frame("gap", {"code": "stream_replay_gap", "latest_available_event_id": f"1-{len(self.frames) - 1}"})

    def record(self):
        state = {"status": self.status, "stop_reason": self.stop_reason, "created_at": self.created_at}
        return state | {
            "run_id": self.id,
            "updated_at": self.updated_at,
            "metadata": self.body.get("metadata", {}),
            "kwargs": {"input": self.body["input"]},
        }
