"""What a conversation is made of, in terms that no backend's wire format leaks into."""

import re
from typing import Literal

from msgspec import Struct

from chat_app.fold.text import Text

StepStatus = Literal["queued", "running", "waiting", "succeeded", "failed", "stopped", "timed_out"]
# No SVG: it can hold scripts.
PICTURE_URL = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,[A-Za-z0-9+/=\r\n]+")


class Value(Struct, frozen=True, omit_defaults=True):
    pass


class Usage(Value, frozen=True):
    input: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output


class Failure(Value, frozen=True):
    kind: str
    message: str


class Attachment(Value, frozen=True):
    name: str
    size: int = 0
    path: str = ""


class Citation(Value, frozen=True):
    """A source that the provider names beside the text."""

    title: str
    url: str = ""


class Option(Value, frozen=True):
    id: str
    label: str
    value: str


class Field(Value, frozen=True):
    name: str
    label: str
    kind: str = "text"
    required: bool = False
    options: tuple[Option, ...] = ()


class Question(Value, frozen=True):
    id: str
    text: str
    source: str = ""
    context: str = ""
    takes_text: bool = True
    options: tuple[Option, ...] = ()
    fields: tuple[Field, ...] = ()


class Action(Value, frozen=True):
    """A tool call that awaits approval. `args` is redacted JSON."""

    tool: str
    args: str
    decisions: tuple[str, ...]
    note: str = ""


class Interrupt(Value, frozen=True):
    id: str
    text: str = ""
    actions: tuple[Action, ...] = ()
    before: tuple[str, ...] = ()  # of a breakpoint, which asks nothing: the nodes that run next


class Todo(Value, frozen=True):
    text: str
    status: str


class ThreadValues(Value, frozen=True):
    """The parts of thread state that are shown. None means "not mentioned", never "empty"."""

    title: str | None = None
    todos: tuple[Todo, ...] | None = None
    artifacts: tuple[str, ...] = ()
    model: str | None = None  # set where a thread is bound to one

    def updated(self, newer: "ThreadValues") -> "ThreadValues":
        return ThreadValues(
            newer.title or self.title,
            self.todos if newer.todos is None else newer.todos,
            tuple(dict.fromkeys(self.artifacts + newer.artifacts)),
            newer.model or self.model,
        )


class Result(Value, frozen=True):
    tool: str = ""
    ok: bool = True
    text: str = ""
    error_type: str = ""
    question: Question | None = None
    subtask: "Subtask | None" = None
    screenshot: str = ""  # the path of what a browser tool saw
    edited_args: dict[str, Text] | None = None  # what its text claims that a person had the tool run with


class Call(Value, frozen=True):
    """A tool call. An argument that is not a string is held as its JSON."""

    id: str
    tool: str
    args: dict[str, Text] = {}
    result: Result | None = None
    proposed: dict[str, Text] | None = None  # the model's own arguments, if a person replaced them


class SubtaskStep(Value, frozen=True):
    """One message of a subagent: its own words and calls, or (with `result`) a tool's reply."""

    index: int
    text: str = ""
    calls: tuple[Call, ...] = ()
    result: Result | None = None
    call_id: str = ""


class Subtask(Value, frozen=True):
    """A card, or a partial update to one."""

    status: StepStatus = "queued"
    model: str = ""
    usage: Usage = Usage()
    outcome: str = ""
    steps: tuple[SubtaskStep, ...] = ()
    started_at: float = 0
    ended_at: float = 0


class Prompt(Value, frozen=True, tag="prompt"):
    """The user's words. One that `answers` a question shows on that question's card, not as a bubble."""

    id: str
    text: str
    files: tuple[Attachment, ...] = ()
    answers: str = ""
    at: float = 0
    stored_id: str = ""
    run_id: str = ""
    pictures: tuple[str, ...] = ()


class Reply(Value, frozen=True, tag="reply"):
    """One message of the agent. It is a draft until the backend has `stored` it."""

    id: str
    text: Text = ()
    reasoning: Text = ()
    calls: tuple[Call, ...] = ()
    stored: bool = False
    incomplete: bool = False
    failure: Failure | None = None
    usage: Usage = Usage()
    seconds: float | None = None
    run_id: str = ""
    pictures: tuple[str, ...] = ()  # data URLs
    citations: tuple[Citation, ...] = ()
    stop_reason: str = ""  # set if a limit or a filter ended it
    injected: bool = False  # the agent wrote it in the user's role, as a critic's remark is
    copied: bool = False  # from another thread, into a branch. Its `run_id` names no run
    unnamed: bool = False  # a draft that a step wrote with no id
    # Where a draft stands in the search for inline <think> tags.
    unsorted: str = ""
    thinking: bool = False
    tags_done: bool = False


class ToolReply(Value, frozen=True, tag="tool"):
    call_id: str
    result: Result
    run_id: str = ""


Message = Prompt | Reply
Stored = Prompt | Reply | ToolReply
