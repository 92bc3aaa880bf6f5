"""A run as bars on one time axis. The times are those at which Threadfold received each event."""

from dataclasses import dataclass

from chat_app.fold import events as ev
from chat_app.fold.messages import Call, Reply, StepStatus
from chat_app.fold.subtasks import TASK_TOOL, UNFINISHED
from chat_app.fold.turn import Turn
from chat_app.render import units
from chat_app.render.tools import step_of

MARKS: dict[type[ev.Body], tuple[str, str]] = {
    ev.ModelRetried: ("retry", "Model retried"),
    ev.Gap: ("gap", "Gap in the stream"),
    ev.ErrorReported: ("error", "Error"),
    ev.RunFailed: ("error", "The run failed"),
    ev.InputRequested: ("pause", "Waiting for you"),
    ev.StopRequested: ("pause", "Stop requested"),
}
LINKS = {"reconnecting": "Reconnecting", "polling": "Polling"}


@dataclass(frozen=True)
class Bar:
    """Times are seconds since the run began. `wait` is the part of `seconds` before the first token."""

    key: str
    kind: str
    label: str
    target: str
    status: str
    start: float
    wait: float
    seconds: float
    duration: str
    position: int  # of its last event


@dataclass(frozen=True)
class Facts:
    first_token: str = ""
    duration: str = ""
    tokens: str = ""


@dataclass
class _Span:
    kind: str
    label: str
    start: float
    end: float
    position: int
    target: str = ""
    wait: float = 0
    status: str = "running"


class Timeline:
    def __init__(self, show_details: bool) -> None:
        self.times: list[float] = []  # of each event; never falling, whatever the clock did
        self._show_details = show_details
        self._spans: list[_Span] = []
        self._open: dict[tuple[str, str], _Span] = {}
        self._stored: set[str] = set()
        self._began = self._now = 0.0
        self._model_free = (
            0.0  # no event tells of a model call's start, so it is taken as the end of what it waited for
        )
        self._first_token: float | None = None
        self._turn = Turn()

    def add(self, event: ev.Event, turn: Turn) -> None:
        """`turn` is as it stands after `event`."""
        self._began = self._began if self.times else event.at
        self._now, self._turn = max(self._now, event.at - self._began), turn
        self.times.append(self._now)
        match change := event.change:
            case ev.MessageDelta() | ev.CallStarted() | ev.ArgumentDelta() if change.message_id not in self._stored:
                self._first_token = self._now if self._first_token is None else self._first_token
                self._model_call(change.message_id, streamed=True)
            case ev.MessageStored(message):
                self._store(message.id)
            case ev.Snapshot(messages=messages):
                for message in messages:
                    self._store(message.id)
            case ev.CallFinished(call_id, result):
                if call_id in turn.orphans:  # the call was made before the pause that this run resumes
                    self._begin_call(Call(call_id, result.tool), start=0)
                self._close_call(call_id, result.subtask.status if result.subtask else _status(result.ok))
            case ev.SubtaskUpdated(call_id, update) if update.status not in UNFINISHED:
                self._close_call(call_id, update.status)
            case ev.ModelRetried():
                self._close_all("failed", "model")
                self._model_free = self._now
            case ev.LinkChanged(link):
                self._close_all("succeeded", "link")
                if link in LINKS:
                    self._open["link", ""] = self._begin("link", LINKS[link], self._now)
        if mark := MARKS.get(type(change)):
            self._begin(*mark, self._now).status = "mark"
        if not turn.active:
            self._close_all("waiting" if turn.status == "waiting" else "stopped", "model", "call", "link")

    def bars(self) -> list[Bar]:
        return [self._bar(str(number), span) for number, span in enumerate(self._spans)]

    def facts(self) -> Facts:
        tokens = sum(each.usage.total for each in (*self._turn.replies(), *self._turn.subtasks.values()))
        first_token = "" if self._first_token is None else precise(self._first_token)
        seconds = self._now if self._turn.active or self._turn.seconds is None else self._turn.seconds
        return Facts(first_token, precise(seconds), units.count(tokens) if tokens else "")

    def _bar(self, key: str, span: _Span) -> Bar:
        end, position = (self._now, len(self.times)) if span.status == "running" else (span.end, span.position)
        times = (round(seconds, 3) for seconds in (span.start, span.wait, end - span.start))
        duration = "" if span.status == "mark" else precise(end - span.start)
        return Bar(key, span.kind, span.label, span.target, span.status, *times, duration=duration, position=position)

    def _begin(self, kind: str, label: str, start: float) -> _Span:
        self._spans.append(span := _Span(kind, label, start, self._now, len(self.times)))
        return span

    def _model_call(self, message_id: str, streamed: bool) -> None:
        if ("model", message_id) not in self._open:
            span = self._open["model", message_id] = self._begin("model", "Model call", self._model_free)
            span.wait = self._now - span.start if streamed else 0
        span = self._open["model", message_id]
        span.end, span.position = self._now, len(self.times)

    def _store(self, message_id: str) -> None:
        reply = self._turn.messages.get(message_id)
        if not isinstance(reply, Reply):
            return
        if reply.id not in self._stored:
            self._stored.add(reply.id)
            # A backend tells of a failed call in a message of its own, which is not a further call.
            streaming = (key for kind, key in self._open if kind == "model" and reply.failure)
            called = next(streaming, reply.id)
            self._model_call(called, streamed=False)
            self._open.pop(("model", called)).status = _status(not reply.failure)
            self._model_free = self._now
            for call in reply.calls:
                self._begin_call(call, self._now)
        for call in reply.calls:
            if call.result:
                self._close_call(call.id, _status(call.result.ok))

    def _begin_call(self, call: Call, start: float) -> None:
        self._close_call(call.id, "stopped")  # some providers reuse call ids
        step = step_of("", call, "running", (), self._show_details)
        span = self._begin("subtask" if call.tool == TASK_TOOL else "tool", step.label, start)
        span.target, self._open["call", call.id] = step.target, span

    def _close_call(self, call_id: str, status: StepStatus) -> None:
        if span := self._open.pop(("call", call_id), None):
            span.status, span.end, span.position = status, self._now, len(self.times)
            self._model_free = self._now

    def _close_all(self, status: StepStatus, *kinds: str) -> None:
        """A model call that was abandoned ends at its last chunk, where its text can still be seen."""
        for key in [key for key in self._open if key[0] in kinds]:
            span = self._open.pop(key)
            span.status = status
            if span.kind != "model":
                span.end, span.position = self._now, len(self.times)


def precise(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f}ms"
    return f"{seconds:.1f}s" if seconds < 60 else units.duration(seconds)


def _status(ok: bool) -> StepStatus:
    return "succeeded" if ok else "failed"
