"""What of an event may leave the server as a payload or in a file."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from chat_app.fold import events as ev
from chat_app.fold.messages import Action, Call, Failure, Result, Value
from chat_app.fold.text import Text, joined, paged
from chat_app.redaction import Redactor


@dataclass(frozen=True)
class Disclosure:
    """The log was redacted as it was written. It is redacted again, since the admin may have added values."""

    redactor: Redactor
    show_details: bool

    def __call__(self, change: ev.Change) -> ev.Change:
        return change if isinstance(change, ev.MessageDelta) else self._walk(change)

    def _walk(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._walk, value))
        if not isinstance(value, Value):
            return value
        parts = {name: self._walk(getattr(value, name)) for name in value.__struct_fields__}
        return replace(value, **parts | self._masked(value))

    def _masked(self, value: Value) -> dict[str, Any]:
        match value:
            case ev.ArgumentDelta(name=name, text=text):
                return {"text": self._detail(text, name)}
            case Call(args=args):
                return {"args": self._arguments(args)}
            case Result(text=text, edited_args=edited):
                return {"text": self._detail(text), "edited_args": edited and self._arguments(edited)}
            case Action(args=args, note=note):
                return {"args": self._detail(args) or "{}", "note": self._detail(note)}
            case Failure(message=message) | ev.ModelRetried(message):
                return {"message": self.redactor.text(message)}
        return {}

    def _arguments(self, args: dict[str, Text]) -> dict[str, Text]:
        return {name: paged(self._detail(joined(text), name)) for name, text in args.items()}

    def _detail(self, text: str, name: str = "") -> str:
        return self.redactor.value(text, name) if self.show_details else ""


def disclosed(events: Iterable[ev.Event], disclose: Disclosure) -> list[ev.Event]:
    return [replace(event, change=disclose(event.change)) for event in events]
