"""A run's events as a filtered, paged list. Only a page of short lines and one payload are ever given out."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from chat_app.fold import events as ev
from chat_app.fold.messages import Prompt
from chat_app.fold.text import paged
from chat_app.render.replay.timeline import precise
from chat_app.render.rows import Detail
from chat_app.render.tools import capped, summary

PAGE_SIZE = 50

Group = Literal["all", "steps", "tools", "subtasks", "problems"]


@dataclass(frozen=True)
class EventLine:
    position: int
    time: str
    kind: str
    text: str


@dataclass(frozen=True)
class EventPage:
    lines: tuple[EventLine, ...] = ()
    number: int = 1
    pages: int = 1
    matches: int = 0


class EventList:
    def __init__(
        self, events: Sequence[ev.Event], times: Sequence[float], disclose: Callable[[ev.Change], ev.Change]
    ) -> None:
        """`events` and `times` may grow. The filter too sees only what `disclose` lets out."""
        self._events, self._times, self._disclose = events, times, disclose
        self._filter: tuple[str, str] = ("all", "")
        self._matches: list[int] = []
        self._examined = 0

    def page(self, group: Group, text: str, number: int | None, position: int) -> EventPage:
        """Without a `number`, the page that `position` is on."""
        matches = self._matching(group, text.strip().casefold())
        pages = max(1, -(-len(matches) // PAGE_SIZE))
        if number is None:
            number = (bisect_right(matches, position) - 1) // PAGE_SIZE + 1
        number = min(max(number, 1), pages)
        shown = matches[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        return EventPage(tuple(map(self._line, shown)), number, pages, len(matches))

    def payload(self, position: int) -> Detail:
        return capped("", paged(msgspec.json.format(self._json(self._events[position - 1].change))))

    def _matching(self, group: Group, text: str) -> list[int]:
        if (group, text) != self._filter:
            self._filter, self._matches, self._examined = (group, text), [], 0
        as_json = msgspec.json.encode(text).decode()[1:-1]
        for position in range(self._examined + 1, len(self._events) + 1):
            change = self._events[position - 1].change
            if _is_in(group, change) and (not text or as_json in self._json(change).casefold()):
                self._matches.append(position)
        self._examined = len(self._events)
        return self._matches

    def _json(self, change: ev.Change) -> str:
        return msgspec.json.encode(self._disclose(change)).decode()

    def _line(self, position: int) -> EventLine:
        change = self._events[position - 1].change
        return EventLine(position, precise(self._times[position - 1]), type(change).__name__, summary(_gist(change)))


def _is_in(group: Group, change: ev.Change) -> bool:
    match group:
        case "all":
            return True
        case "steps":
            return not isinstance(change, ev.MessageDelta | ev.ArgumentDelta)
        case "tools":
            return isinstance(change, ev.CallStarted | ev.ArgumentDelta | ev.CallFinished)
        case "subtasks":
            return isinstance(change, ev.SubtaskUpdated)
        case "problems":
            troubles = ev.ModelRetried | ev.ErrorReported | ev.Gap | ev.LinkChanged | ev.StopRefused | ev.RunFailed
            return (
                isinstance(change, troubles)
                or (isinstance(change, ev.CallFinished) and not change.result.ok)
                or (isinstance(change, ev.SubtaskUpdated) and change.update.status in ("failed", "timed_out"))
            )


def _gist(change: ev.Change) -> str:
    """Nothing that the transcript would not show with tool details off."""
    match change:
        case ev.UserMessageCreated(Prompt(text=text)) | ev.MessageStored(Prompt(text=text)):
            return text
        case ev.MessageStored(reply) if not isinstance(reply, Prompt):
            return "".join(reply.text[:1]) or ", ".join(call.tool for call in reply.calls)
        case ev.MessageDelta(text=text, reasoning=reasoning):
            return text or reasoning
        case ev.CallStarted(tool=text) | ev.ArgumentDelta(name=text) | ev.LinkChanged(text) | ev.ModelRetried(text):
            return text
        case ev.CallFinished(result=result):
            return f"{result.tool} {result.error_type}"
        case ev.SubtaskUpdated(update=update):
            return update.status
        case ev.ErrorReported(failure) | ev.RunFailed(failure):
            return failure.message
    return ""
