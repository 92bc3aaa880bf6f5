"""What becomes of a reply that streamed, and that the backend has not stored under its id."""

from collections.abc import Iterable
from itertools import takewhile

from msgspec.structs import replace

from chat_app.fold.messages import Message, Reply
from chat_app.fold.retraction import without
from chat_app.fold.text import joined
from chat_app.fold.thinking import flushed
from chat_app.fold.turn import Turn, has_text


def without_copies(turn: Turn, stored: Iterable[Message]) -> Turn:
    """A node may stream a reply and then store its words as a new message."""
    if not (drafts := turn.drafts()):
        return turn
    said = {gist(each) for each in stored if isinstance(each, Reply) and each.stored}
    return without(turn, {draft.id for draft in drafts if gist(draft) in said - {("",)}})


def gist(reply: Reply) -> tuple[str, ...]:
    return (joined(flushed(reply).text).strip(), *(call.id for call in reply.calls))


def settled(turn: Turn) -> Turn:
    """A draft that a stored reply followed was retried or was a side call, and goes. Before a pause they all stay."""
    turn = without_copies(turn, turn.replies())
    drafts, spoken = turn.drafts(), [reply for reply in turn.replies() if not reply.failure]
    trailing = list(takewhile(lambda reply: not reply.stored, reversed(spoken)))
    if turn.status in ("stopped", "failed"):
        kept = trailing[:1] + [draft for draft in trailing if not draft.incomplete]
    else:
        # Their calls never ran, and nothing will fill a hole in their text.
        kept = [replace(draft, calls=()) for draft in (drafts if turn.status == "waiting" else trailing)]
        kept = [draft for draft in kept if has_text(flushed(draft)) and not draft.incomplete]
    kept += [draft for draft in drafts if draft.unnamed]  # compaction may have taken it before state was read
    final = {draft.id: flushed(draft) for draft in kept}
    return without(replace(turn, messages=turn.messages | final), {draft.id for draft in drafts} - final.keys())
