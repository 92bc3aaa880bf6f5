"""A turn: one input of the user and all that the agent did about it."""

from collections.abc import Iterator
from typing import Literal

from chat_app.fold.messages import (
    Failure,
    Interrupt,
    Message,
    Prompt,
    Reply,
    Result,
    StepStatus,
    Subtask,
    ThreadValues,
    Usage,
    Value,
)

Status = Literal["running", "stopping", "succeeded", "waiting", "stopped", "failed"]
Link = Literal["live", "reconnecting", "polling"]


class Turn(Value, frozen=True):
    run_id: str = ""
    status: Status = "running"
    order: tuple[str, ...] = ()
    messages: dict[str, Message] = {}
    orphans: dict[str, Result] = {}  # results whose call has not been seen
    subtasks: dict[str, Subtask] = {}
    interrupts: tuple[Interrupt, ...] = ()
    paused_calls: StepStatus = "waiting"  # what has become of the calls that the interrupts held up
    values: ThreadValues = ThreadValues()
    failure: Failure | None = None
    stop_reason: str = ""
    usage: Usage = Usage()
    started_at: float = 0
    seconds: float | None = None

    # The anchor: what the thread held at submit, the last message of that, and the ids that this run supersedes.
    baseline: frozenset[str] = frozenset()
    follows: str = ""
    replaces: tuple[str, ...] = ()

    link: Link = "live"
    retrying: str = ""
    after_gap: bool = False
    seq: int = 0  # the last event applied; 0 for a turn that was never in the run log

    @property
    def active(self) -> bool:
        return self.status in ("running", "stopping")

    @property
    def prompt(self) -> Prompt | None:
        first = self.messages[self.order[0]] if self.order else None
        return first if isinstance(first, Prompt) else None

    @property
    def last_reply(self) -> Reply | None:
        last = self.messages[self.order[-1]] if self.order else None
        return last if isinstance(last, Reply) else None

    @property
    def key(self) -> str:
        """Stays the same when an older page supplies the start of a turn that was cut."""
        return self.run_id if self.seq or not self.order else self.order[-1]

    def replies(self) -> Iterator[Reply]:
        return (message for message in map(self.messages.get, self.order) if isinstance(message, Reply))

    def drafts(self) -> list[Reply]:
        return [reply for reply in self.replies() if not reply.stored]

    def final_answer(self) -> Reply | None:
        """The last text-only reply; while the run goes on there is none, as a tool call may still join it."""
        if self.active:
            return None
        last = next((reply for reply in reversed(list(self.replies())) if not reply.failure), None)
        return last if last and (has_text(last) or last.pictures) and not last.calls else None


def has_text(reply: Reply) -> bool:
    return any(not page.isspace() for page in reply.text)
