"""The parts that a backend may have besides its runner and its threads."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from chat_app.backends.errors import BackendError, NotFound
from chat_app.fold.messages import Attachment
from chat_app.fold.turn import Turn
from chat_app.render import units
from chat_app.render.files.document import FileChange

T = TypeVar("T")

Traits = dict[str, str]  # a fact's `category` and `percent` as a form holds them, if the user changed them


def required(part: T | None) -> T:
    if part is None:
        raise NotFound("This backend does not offer that.", 404)
    return part


@dataclass(frozen=True)
class Limits:
    """For one message. Zero means that the backend states none."""

    files: int = 0
    file_bytes: int = 0
    total_bytes: int = 0

    def check(self, files: Sequence[Attachment]) -> None:
        total = 0
        for number, file in enumerate(files, 1):
            total += file.size
            if 0 < self.file_bytes < file.size:
                reason = f"{file.name}: The limit for one file is {units.size(self.file_bytes)}."
            elif 0 < self.files < number:
                reason = f"{file.name}: A message takes at most {self.files} files."
            elif 0 < self.total_bytes < total:
                reason = f"{file.name}: The limit for the files of one message is {units.size(self.total_bytes)}."
            else:
                continue
            raise BackendError(reason, 413)


class Uploads(Protocol):
    async def limits(self) -> Limits: ...

    async def names(self, thread_id: str) -> set[str] | None:
        """None if the backend does not tell."""
        ...

    async def store(self, thread_id: str, file: Attachment, chunks: AsyncIterator[bytes]) -> Attachment:
        """It may overwrite a file of the same name."""
        ...

    async def remove(self, thread_id: str, name: str) -> None: ...


class FileChanges(Protocol):
    async def of_run(self, thread_id: str, run_id: str, diffs: bool = True) -> list[FileChange]: ...


class Branches(Protocol):
    async def create(self, thread_id: str, turn: Turn, agent: str) -> str:
        """The id of a new thread that holds the conversation up to the end of `turn`."""
        ...


class Feedback(Protocol):
    """A rating is 1, -1, or 0 for none."""

    async def rating(self, thread_id: str, run_id: str) -> int: ...

    async def rate(self, thread_id: str, run_id: str, rating: int) -> None: ...


@dataclass(frozen=True)
class Offer:
    """A skill, a command or a custom agent."""

    name: str
    description: str
    model: str = ""


class Agents(Protocol):
    async def offers(self) -> tuple[Offer, ...]: ...

    async def of_thread(self, thread_id: str) -> str: ...

    async def assign(self, thread_id: str, name: str) -> None: ...


@dataclass(frozen=True)
class Switch:
    """All that is kept of a skill or a server. The rest of a server's configuration may hold secrets."""

    name: str
    description: str
    enabled: bool
    is_custom: bool = False


class Switches(Protocol):
    async def switches(self) -> tuple[Switch, ...]: ...

    async def turn(self, name: str, enabled: bool) -> None: ...


class Skills(Switches, Protocol):
    async def offers(self) -> tuple[Offer, ...]:
        """Those that a message can name."""
        ...


@dataclass(frozen=True)
class Summary:
    title: str
    text: str


@dataclass(frozen=True)
class Fact:
    id: str
    text: str
    category: str
    percent: int  # how sure the agent is


@dataclass(frozen=True)
class Remembered:
    summaries: tuple[Summary, ...] = ()
    facts: tuple[Fact, ...] = ()  # newest first


class Memory(Protocol):
    async def read(self) -> Remembered: ...

    async def clear(self) -> Remembered: ...

    async def add_fact(self, text: str, traits: Traits) -> Remembered: ...

    async def edit_fact(self, fact_id: str, text: str, traits: Traits) -> Remembered: ...

    async def delete_fact(self, fact_id: str) -> Remembered: ...

    async def export(self) -> bytes: ...

    async def replace(self, file: bytes) -> None:
        """With a file that `export` made."""
        ...


class Suggestions(Protocol):
    async def after(self, thread_id: str, question: str, answer: str, model: str) -> tuple[str, ...]: ...


class Compaction(Protocol):
    async def compact(self, thread_id: str, model: str, agent: str) -> bool:
        """False if there was too little to summarize."""
        ...
