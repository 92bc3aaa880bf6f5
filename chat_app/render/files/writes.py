"""The agent's calls that write files, replayed into what a file should hold. Arguments are redacted, so this is too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import unified_diff

from chat_app.fold.messages import Call, Reply
from chat_app.fold.text import Text, joined, paged
from chat_app.fold.turn import Turn
from chat_app.render.files.paths import absolute
from chat_app.render.tools import TOOLS, argument

# Matching lines takes quadratic time, so a longer edit shows as all of its old lines and then all of its new ones.
MAX_MATCHED_LINES = 400
CONTEXT_LINES = 3


@dataclass(frozen=True)
class Write:
    key: str  # its step's
    path: str
    call: Call
    streaming: bool
    turn: Turn

    @property
    def is_edit(self) -> bool:
        return self.call.tool != "write_file"

    @property
    def appends(self) -> bool:
        """Not known while the call streams."""
        return _flag(self.call, "append")

    @property
    def pending(self) -> bool:
        """Under way, or waiting for approval."""
        return (self.turn.active or self.turn.status == "waiting") and not self.call.result

    @property
    def failed(self) -> bool:
        return not self.call.result.ok if self.call.result else not self.pending

    @property
    def content(self) -> Text:
        return self.call.args.get("content", ())

    @property
    def replacement(self) -> tuple[str, str]:
        args = self.call.args
        old, new = (args.get(f"{side}_str") or args.get(f"{side}_string", ()) for side in ("old", "new"))
        return joined(old), joined(new)


def being_written(turn: Turn) -> Write | None:
    """The newest write of the turn's last step, while the run goes on."""
    return next(_writes_in(turn, turn.last_reply), None) if turn.active and turn.last_reply else None


def newest_first(turn: Turn) -> Iterator[Write]:
    for key in reversed(turn.order):
        if isinstance(reply := turn.messages[key], Reply) and reply.calls:
            yield from _writes_in(turn, reply)


def write_of_step(turns: Sequence[Turn], key: str) -> Write | None:
    reply_id = key.removeprefix("c:").rpartition(":")[0]
    for turn in reversed(turns):
        if isinstance(reply := turn.messages.get(reply_id), Reply):
            return next((write for write in _writes_in(turn, reply) if write.key == key), None)
    return None


def text_after(write: Write) -> Text | None:
    """None if the turn's calls do not tell: the file is older than the turn, or something else changed it."""
    if not write.is_edit and not write.appends:
        return write.content
    text = _text_before(write)
    if not (write.streaming or write.failed):
        text = _applied(text, write)
    return None if text is None else paged(text)


def diff_of(edit: Write) -> list[str]:
    """The lines of a unified diff, with those around the edit if the turn's calls tell them."""
    old, new = edit.replacement
    if old and not edit.streaming and (text := _text_before(edit)) and old in text:
        before, _, after = text.partition(old)
        head = "\n".join(before.rsplit("\n", CONTEXT_LINES + 1)[-CONTEXT_LINES - 1 :])
        tail = "\n".join(after.split("\n", CONTEXT_LINES + 1)[: CONTEXT_LINES + 1])
        old, new = head + old + tail, head + new + tail
    removed, inserted = old.splitlines(), new.splitlines()
    if old == new and not edit.streaming:  # masks can hide the whole difference
        return [f" {line}" for line in removed]
    if edit.streaming or removed == inserted or len(removed) + len(inserted) > MAX_MATCHED_LINES:
        return [f"-{line}" for line in removed] + [f"+{line}" for line in inserted]
    return list(unified_diff(removed, inserted, n=MAX_MATCHED_LINES))[3:]


def _writes_in(turn: Turn, reply: Reply) -> Iterator[Write]:
    for number, call in reversed(list(enumerate(reply.calls))):
        if call.tool in TOOLS and TOOLS[call.tool].writes and (path := argument(call, "path", "file_path")):
            streaming = turn.active and not reply.stored and not call.result
            yield Write(f"c:{reply.id}:{number}", absolute(path), call, streaming, turn)


def _text_before(write: Write) -> str | None:
    text = None
    for earlier in reversed(list(newest_first(write.turn))):
        if earlier.key == write.key:
            break
        if earlier.path == write.path and not earlier.failed:
            text = _applied(text, earlier)
    return text


def _applied(text: str | None, write: Write) -> str | None:
    if not write.is_edit and not write.appends:
        return joined(write.content)
    if text is None:
        return None
    if write.appends:
        return text + joined(write.content)
    old, new = write.replacement
    return text.replace(old, new, -1 if _flag(write.call, "replace_all") else 1) if old and old in text else None


def _flag(call: Call, name: str) -> bool:
    return argument(call, name).lower() == "true"
