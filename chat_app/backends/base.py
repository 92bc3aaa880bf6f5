"""What every backend is: a runner, a store of threads, and the optional parts that it has."""

import re
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Protocol

from chat_app.backends import parts
from chat_app.backends.files import Files
from chat_app.backends.users import User
from chat_app.fold.decisions import Decision
from chat_app.fold.events import Change
from chat_app.fold.messages import Failure, Prompt, SubtaskStep, Usage
from chat_app.fold.outcome import RunRecord
from chat_app.fold.text import Text
from chat_app.fold.thread import Checkpoint, Page
from chat_app.fold.turn import Turn

ID_PATTERN = re.compile(r"[A-Za-z0-9_-]{1,64}")
MODES, DEFAULT_MODE = ("flash", "thinking", "pro", "ultra"), "pro"
LARGEST_LIST = 1000  # the most threads that may be asked for at once

Entries = Mapping[str, Sequence[str]]  # the values of each field of a card's form, by name


@dataclass(frozen=True)
class Model:
    """A model, or on a server of graphs, a graph."""

    name: str
    label: str
    thinks: bool = False
    takes_effort: bool = False


@dataclass(frozen=True)
class Starter:
    title: str
    prompt: str


@dataclass(frozen=True)
class Profile:
    """What a user can pick from before a run."""

    models: tuple[Model, ...] = ()
    demo: bool = False
    starters: tuple[Starter, ...] = ()


@dataclass(frozen=True)
class ThreadSummary:
    id: str
    title: str
    updated_at: float
    pinned: bool
    running: bool
    hidden: bool = False  # it counts in the backend's pages, but is no chat of its own


@dataclass(frozen=True)
class TokenUsage:
    usage: Usage = field(default_factory=Usage)
    context_percent: float | None = None


@dataclass(frozen=True)
class Choices:
    model: str = ""
    mode: str = ""
    effort: str = ""
    agent: str = ""
    thinks: bool = True  # false when the picked model cannot think


@dataclass(frozen=True)
class Answer:
    """To the question that `turn` ended on."""

    message_id: str
    turn: Turn
    entries: Entries
    choices: Choices


@dataclass(frozen=True)
class Decisions:
    """On the interrupts that `turn` paused at."""

    message_id: str
    turn: Turn
    decisions: Sequence[Decision]


@dataclass(frozen=True)
class Rerun:
    """Of the thread's last turn, with `prompt` as it was or edited."""

    turn: Turn
    prompt: Prompt
    choices: Choices


@dataclass(frozen=True)
class RunRequest:
    """A new prompt is one as it is. Any other input becomes one through `Runner.prepare`."""

    prompt: Prompt
    choices: Choices = Choices()
    body: dict[str, Any] = field(default_factory=dict)  # only the runner that prepared it reads this
    replaces: tuple[str, ...] = ()
    earlier_answer: Text = ()


@dataclass(frozen=True)
class Joined:
    pass


@dataclass(frozen=True, slots=True)
class Progress:
    changes: Sequence[Change]
    cursor: str = ""  # where to join again after these changes; empty if that has not moved


@dataclass(frozen=True)
class Missed:
    """Changes were lost. Without a `cursor` to join again from, the same stream goes on."""

    cursor: str | None = None


@dataclass(frozen=True)
class Ended:
    pass


Update = Joined | Progress | Missed | Ended


class RunFeed(Protocol):
    def join(self, cursor: str) -> AsyncGenerator[Update]:
        """From the start if `cursor` is empty. A stream that closes before `Ended` was broken.

        Raises Conflict if the run cannot be streamed, and has to be polled.
        """
        ...


class Runner(Protocol):
    async def profile(self) -> Profile: ...

    async def prepare(self, thread_id: str, given: Answer | Decisions | Rerun) -> RunRequest:
        """Changes nothing. Raises Conflict if the thread has moved on."""
        ...

    async def start(self, thread_id: str, request: RunRequest) -> RunRecord:
        """Raises Conflict if a run is going."""
        ...

    def follow(self, thread_id: str, run_id: str, turn: Callable[[], Turn]) -> RunFeed:
        """`turn` gives the run as folded so far. Joining and leaving must not change a run that is `joinable`."""
        ...

    async def status(self, thread_id: str, run_id: str) -> RunRecord: ...

    async def cancel(self, thread_id: str, run_id: str) -> None: ...

    async def explain(self, thread_id: str, record: RunRecord, turn: Turn) -> Failure | None:
        """A cause that the record does not give, for a run that failed, or was cancelled but not from here."""
        ...


class ThreadStore(Protocol):
    """One user's threads. Someone else's thread raises NotFound, as a missing one does."""

    async def summaries(self, limit: int, offset: int = 0) -> list[ThreadSummary]:
        """The pinned ones first, and then the latest to be updated."""
        ...

    async def summary(self, thread_id: str) -> ThreadSummary:
        """Unlike `runs` and `page`, this proves that the thread still exists."""
        ...

    async def creation_times(self, limit: int, offset: int = 0) -> dict[str, float]:
        """By id, with the newest threads on the first page. It is cheaper than `summaries`."""
        ...

    async def check_owner(self, thread_id: str) -> None:
        """For work on a thread that the backend may not have made yet."""
        ...

    async def create(self, thread_id: str, title: str) -> None:
        """Does nothing if the thread exists."""
        ...

    async def suggest_title(self, thread_id: str, title: str) -> None:
        """Like the title given to `create`, it stands until the agent or the user sets one."""
        ...

    async def rename(self, thread_id: str, title: str) -> None: ...

    async def pin(self, thread_id: str, pinned: bool) -> None: ...

    async def delete(self, thread_id: str) -> None: ...

    async def runs(self, thread_id: str) -> tuple[RunRecord, ...]:
        """Oldest first. This checks access, so it also decides who may read the run log."""
        ...

    async def checkpoint(self, thread_id: str) -> Checkpoint: ...

    def attributed(self, checkpoint: Checkpoint, records: tuple[RunRecord, ...]) -> Checkpoint:
        """The checkpoint with what only the thread's runs tell about it."""
        ...

    async def page(self, thread_id: str, before: int | None = None, limit: int = 50) -> Page:
        """Of history, which may be empty. It need not check access."""
        ...

    async def token_usage(self, thread_id: str) -> TokenUsage: ...

    async def subtask_steps(self, thread_id: str, run_id: str, call_id: str) -> tuple[SubtaskStep, ...]: ...


@dataclass(frozen=True)
class Backend:
    """As one user reaches it. A control shows only if the part behind it is there."""

    user: User
    address: str
    runner: Runner
    threads: ThreadStore
    # The same backend without Threadfold's own check of owners. Nothing that it reads may be shown to the user.
    unchecked: Callable[[], "Backend"]
    modes: bool = False
    files: Callable[[str], Files] | None = None  # of the thread with that id
    uploads: parts.Uploads | None = None
    changes: parts.FileChanges | None = None
    branches: parts.Branches | None = None
    feedback: parts.Feedback | None = None
    agents: parts.Agents | None = None
    skills: parts.Skills | None = None
    tools: parts.Switches | None = None
    memory: parts.Memory | None = None
    suggestions: parts.Suggestions | None = None
    compaction: parts.Compaction | None = None

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the optional fields that are set."""
        return tuple(each.name for each in fields(self) if each.default in (None, False) and getattr(self, each.name))
