"""What the panel is set to show, and how the tab remembers that for each thread."""

from typing import Literal

import msgspec

MAX_THREADS, MAX_FILES = 20, 100

Mode = Literal["preview", "source", "diff", "edit"]


class Choice(msgspec.Struct, frozen=True, omit_defaults=True):
    open: bool = False
    path: str = ""
    step: str = ""  # the write that the reader asked for
    run: str = ""  # the run whose changes are shown instead of a file
    mode: Mode = "preview"
    follows: bool = True  # the agent's writes, until the reader closes the panel or picks something
    files: tuple[str, ...] = ()


def recalled(memory: str, thread_id: str) -> Choice:
    return _choices(memory).get(thread_id, Choice())


def remembering(memory: str, thread_id: str, choice: Choice) -> str:
    others = [(key, each) for key, each in _choices(memory).items() if key != thread_id]
    latest = thread_id, msgspec.structs.replace(choice, files=choice.files[-MAX_FILES:])
    return msgspec.json.encode(dict([*others, latest][-MAX_THREADS:])).decode()


def _choices(memory: str) -> dict[str, Choice]:
    """The browser's storage may hold anything."""
    try:
        return msgspec.json.decode(memory, type=dict[str, Choice])
    except (ValueError, TypeError, RecursionError, msgspec.DecodeError):
        return {}
