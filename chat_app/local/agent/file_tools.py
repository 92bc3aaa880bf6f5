"""The file tools. Their docstrings are what the model reads; `description` is a caption for the user."""

from langchain.tools import ToolRuntime, tool
from langchain_core.messages import ToolMessage
from langgraph.types import Command

from ..folder import AREAS, OUTPUTS, ROOT, normalize
from ..wire import Refusal
from .context import RunContext

MAX_RESULT_CHARACTERS = 30_000


@tool
def ls(runtime: ToolRuntime[RunContext], path: str, description: str = "") -> str:
    """List a folder. Say why in `description`, in a few words."""
    folder = normalize(path)
    if folder == ROOT:
        return "\n".join(f"{area}/" for area in AREAS)
    entries = runtime.context.folder.entries(path)
    return _capped("\n".join(f"{folder}/{entry.name}{'/' if entry.is_dir() else ''}" for entry in entries))


@tool
def read_file(
    runtime: ToolRuntime[RunContext],
    path: str,
    description: str = "",
    start_line: int | None = None,
    end_line: int | None = None,
) -> str:
    """Read a UTF-8 text file, or its lines from `start_line` to `end_line` (counted from 1, inclusive).

    Say why in `description`, in a few words.
    """
    lines = runtime.context.folder.read_text(path).removeprefix("\ufeff").splitlines(keepends=True)
    return _capped("".join(lines[max(start_line or 1, 1) - 1 : end_line]))


@tool
def write_file(
    runtime: ToolRuntime[RunContext], path: str, content: str, description: str = "", append: bool = False
) -> str:
    """Write a text file, or add to its end with `append`. Say why in `description`, in a few words."""
    runtime.context.folder.write_text(path, content, append=append)
    return "OK"


@tool
def str_replace(
    runtime: ToolRuntime[RunContext],
    path: str,
    old_str: str,
    new_str: str,
    description: str = "",
    replace_all: bool = False,
) -> str:
    """Replace `old_str` in a text file. It must occur exactly once, unless `replace_all` is set.

    Say why in `description`, in a few words.
    """
    text = runtime.context.folder.read_text(path)
    matches = text.count(old_str) if old_str else 0
    if not matches:
        raise Refusal(400, f"String to replace not found in {path}")
    if matches > 1 and not replace_all:
        raise Refusal(400, f"String to replace occurs {matches} times in {path}. Give more of it, or set replace_all")
    runtime.context.folder.write_text(path, text.replace(old_str, new_str))
    return "OK"


@tool
def present_files(runtime: ToolRuntime[RunContext], filepaths: list[str]) -> Command:
    """Show finished files from /mnt/user-data/outputs to the user."""
    paths = [normalize(path) for path in filepaths]
    for path in paths:
        if not path.startswith(f"{OUTPUTS}/"):
            raise Refusal(400, f"Only files in {OUTPUTS} can be presented: {path}")
        runtime.context.folder.file(path)
    result = ToolMessage("Successfully presented files", tool_call_id=runtime.tool_call_id)
    return Command(update={"artifacts": paths, "messages": [result]})


def _capped(text: str) -> str:
    if len(text) <= MAX_RESULT_CHARACTERS:
        return text or "(empty)"
    return f"{text[:MAX_RESULT_CHARACTERS]}\n[Cut after {MAX_RESULT_CHARACTERS} of {len(text)} characters.]"


FILE_TOOLS = (ls, read_file, write_file, str_replace)
