"""The rows of the transcript: all that the browser is told. `view` picks the component, `kind` is `data-row`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    key: str
    view: str
    kind: str


@dataclass(frozen=True)
class FileLink:
    name: str
    path: str
    url: str
    note: str = ""
    is_image: bool = False


@dataclass(frozen=True)
class UserRow(Row):
    text: str
    files: tuple[FileLink, ...]
    at: float
    editable: bool


@dataclass(frozen=True)
class TextRow(Row):
    """A few blocks of one reply. It is a `steps` row until the run settles on it as the `answer`."""

    blocks: tuple[str, ...]
    quiet: bool


@dataclass(frozen=True)
class ReasoningRow(Row):
    """The heading of a reply's reasoning. Folded, it shows the latest `blocks` while they are being written."""

    open: bool
    active: bool
    blocks: tuple[str, ...]


@dataclass(frozen=True)
class Detail:
    name: str
    text: str
    cut: bool


@dataclass(frozen=True)
class Link:
    title: str
    url: str
    host: str
    count: int = 1  # of a source: how often it is cited


@dataclass(frozen=True)
class Spent:
    """Tokens."""

    input: str
    output: str


@dataclass(frozen=True)
class Step:
    key: str
    status: str
    icon: str
    label: str
    target: str
    error: str
    links: tuple[Link, ...]
    file: str  # the path that the step writes
    openable: bool
    open: bool
    details: tuple[Detail, ...]
    screenshot: FileLink | None = None
    edited: bool = False  # by the person who approved it
    spent: Spent | None = None  # on the model call that asked for this step and those beside it


@dataclass(frozen=True)
class StepRow(Row):
    step: Step


@dataclass(frozen=True)
class SubtaskLine:
    """The words or a call of a subagent."""

    text: str
    step: Step | None


@dataclass(frozen=True)
class SubtaskRow(Row):
    title: str
    status: str
    current: str
    target: str  # of the step that `current` names
    model: str
    tokens: str
    started_at: float
    duration: str
    open: bool
    prompt: str
    lines: tuple[SubtaskLine, ...]
    blocks: tuple[str, ...]


@dataclass(frozen=True)
class FilesRow(Row):
    files: tuple[FileLink, ...]


@dataclass(frozen=True)
class Choice:
    id: str
    label: str


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    kind: str
    required: bool
    choices: tuple[Choice, ...]


@dataclass(frozen=True)
class QuestionRow(Row):
    id: str
    blocks: tuple[str, ...]
    choices: tuple[Choice, ...]
    fields: tuple[FormField, ...]
    takes_text: bool
    answerable: bool
    answer: str


@dataclass(frozen=True)
class SourcesRow(Row):
    links: tuple[Link, ...]


@dataclass(frozen=True)
class NoticeRow(Row):
    """`tone` is "error", "warning" or "plain"."""

    tone: str
    title: str
    text: str
    retry: bool
    can_continue: bool = False


@dataclass(frozen=True)
class Edits:
    """The files that a run changed."""

    count: int
    names: str
    added: int = 0
    removed: int = 0


@dataclass(frozen=True)
class FooterRow(Row):
    """Ends every turn, at one height whether it is going or over, so that nothing shifts when it settles."""

    turn: str
    run_id: str
    has_run: bool
    status: str
    started_at: float
    duration: str
    tokens: str
    spent: Spent | None
    has_answer: bool
    logged: bool
    edits: Edits | None  # as far as its calls tell; None if it cannot have changed a file
    last: bool
