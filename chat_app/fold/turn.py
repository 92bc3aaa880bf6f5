"""A turn: one input of the user and all that the agent did about it."""

from collections.abc import Iterator
from typing import Literal

from chat_app.fold.messages import (
    Failure,
    Interrupt,
    Message,
    Prompt,
    Question,
    Reply,
    Result,
    StepStatus,
    Subtask,
    ThreadValues,
    Usage,
    Value,
)
from chat_app.fold.questions import question_of
from chat_app.fold.text import Text

Status = Literal["running", "stopping", "succeeded", "cut_short", "waiting", "stopped", "failed"]
Link = Literal["live", "reconnecting", "polling"]

PRESENT_TOOL = "present_files"
# A model may call these as it gives its answer, and then have nothing to add.
_CLOSING_TOOLS = (PRESENT_TOOL, "write_todos")


class Repeatable(Value, frozen=True):
    """What already shows from the pauses that led to a turn, and that a resumed node may write again."""

    replies: frozenset[str] = frozenset()  # the user's
    drafts: tuple[Text, ...] = ()
    message_ids: frozenset[str] = frozenset()


class Turn(Value, frozen=True):
    run_id: str = ""
    status: Status = "running"
    order: tuple[str, ...] = ()
    messages: dict[str, Message] = {}
    orphans: dict[str, Result] = {}  # results whose call has not been seen
    subtasks: dict[str, Subtask] = {}
    interrupts: tuple[Interrupt, ...] = ()
    paused_calls: StepStatus = "waiting"  # what has become of the calls that the interrupts held up
    repeatable: Repeatable = Repeatable()
    values: ThreadValues = ThreadValues()
    failure: Failure | None = None
    stop_reason: str = ""
    usage: Usage = Usage()
    started_at: float = 0
    seconds: float | None = None
    retracted: frozenset[str] = frozenset()  # replies, of this turn or an earlier one, that the agent took back
    earlier_answer: Text = ()  # of the turn that this one runs again, until it has an answer of its own

    # The anchor: what the thread held at submit, the last message of that, and the ids that this run supersedes.
    baseline: frozenset[str] = frozenset()
    baseline_order: tuple[str, ...] = ()
    aside: frozenset[str] = frozenset()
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

    def last_substantial(self) -> Reply | None:
        """The model's last reply that says or calls something."""
        replies = (self.messages[key] for key in reversed(self.order))
        return next((each for each in replies if isinstance(each, Reply) and _is_substantial(each)), None)

    def question(self) -> Question | None:
        """What the agent asked last, if it has said nothing since."""
        return question_of(last) if (last := self.last_substantial()) else None

    def final_answer(self) -> Reply | None:
        """The reply that the run ended on. While the run goes on there is none, as a tool call may still join it."""
        if self.active:
            return None
        replies = [reply for reply in self.replies() if _is_substantial(reply)]
        stored = [reply for reply in replies if reply.stored]
        # What streamed after a stored answer, and was not stored itself, was a side call.
        if self.status in ("succeeded", "cut_short") and stored and not stored[-1].calls:
            return stored[-1]
        if not replies or not (has_text(last := replies[-1]) or last.pictures):
            return None
        is_closed = self.last_reply is not last and all(call.tool in _CLOSING_TOOLS for call in last.calls)
        return last if is_closed or not last.calls else None


def has_text(reply: Reply) -> bool:
    return any(not page.isspace() for page in reply.text)


def _is_substantial(reply: Reply) -> bool:
    return not reply.injected and not reply.failure and bool(has_text(reply) or reply.pictures or reply.calls)
