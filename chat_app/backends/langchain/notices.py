"""What DeerFlow and LangChain write into a message's text for the model, read back as the facts that it states."""

import re
from typing import Any

from chat_app.backends.http.decoding import decode
from chat_app.fold.messages import Attachment

_INJECTED = re.compile(r"\A(?:\s*<(current_uploads|uploaded_files|slash_skill_activation)>.*?</\1>\s*)+", re.DOTALL)
_UPLOAD = re.compile(r"^- (.+) \(([\d.]{1,12}) ([KM])B\)\n  Path: (.+)$", re.MULTILINE)
_EARLIER_UPLOADS = "uploaded in previous messages"
_EDIT = re.compile(
    r"Note: a human reviewer replaced .{0,300}? Executed instead: \S+ with arguments (.+)\.$", re.MULTILINE
)


def typed_text(sent: str) -> str:
    return _INJECTED.sub("", sent)


def uploads_in(sent: str) -> tuple[Attachment, ...]:
    """The files that a notice at the start lists as new. Their sizes are rounded."""
    notice = _INJECTED.match(sent)
    listed = _UPLOAD.findall(notice[0].partition(_EARLIER_UPLOADS)[0]) if notice else ()
    return tuple(
        Attachment(name, round(float(size) * (1024 if unit == "K" else 1024**2)), path)
        for name, size, unit, path in listed
    )


def edited_arguments(result: str) -> Any:
    """What a tool ran with, if its result begins by saying that a person changed the call."""
    notice = _EDIT.match(result)
    try:
        return decode(notice[1]) if notice else None
    except (ValueError, RecursionError):
        return None
