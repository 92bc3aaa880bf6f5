"""Which files a run changed."""

import posixpath
from collections.abc import Collection

from chat_app.fold.turn import Turn
from chat_app.render.files.writes import newest_first
from chat_app.render.rows import Edits
from chat_app.render.tools import TOOLS

MOST_NAMES = 4


def edits_of(paths: Collection[str], added: int = 0, removed: int = 0) -> Edits:
    names = [posixpath.basename(path) for path in sorted(paths)[:MOST_NAMES]]
    return Edits(len(paths), ", ".join(names + ["…"] * (len(paths) > MOST_NAMES)), added, removed)


def told_by_calls(turn: Turn) -> Edits | None:
    """Only the backend knows what a command, a subtask or an unknown tool did."""
    written = {write.path for write in newest_first(turn) if not write.failed and not write.pending}
    tools = (TOOLS.get(call.tool) for reply in turn.replies() for call in reply.calls)
    is_open_ended = any(not tool or tool.writes or tool.may_write for tool in tools)
    return edits_of(written) if is_open_ended else None
