"""A run's stream of frames as the updates that a follower takes."""

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

import msgspec

from chat_app.backends.base import Ended, Joined, Missed, Progress, Update
from chat_app.backends.http.client import Frame
from chat_app.backends.langchain.frames import Translator
from chat_app.backends.langchain.reader import Reader
from chat_app.fold.turn import Turn

REMEMBERED_FRAMES = 1024

Frames = Callable[[str], Awaitable[AsyncGenerator[Frame]]]  # those after a cursor


class FrameFeed:
    def __init__(self, frames: Frames, reader: Reader, turn: Callable[[], Turn], sends_end: bool) -> None:
        self._frames = frames
        self._turn = turn
        self._sends_end = sends_end
        self._translator = Translator(reader)
        self._seen: dict[str, None] = {}

    async def join(self, cursor: str) -> AsyncGenerator[Update]:
        is_first = not cursor
        async with aclosing(await self._frames(cursor)) as frames:
            async for frame in frames:
                match frame.event:
                    case "open":
                        yield Joined()
                        continue
                    case "end":
                        yield Ended()
                        return
                    case "gap":
                        yield Missed(_latest_id(frame))
                        return
                if is_first and frame.event != "metadata":
                    yield Missed()
                is_first = False
                if progress := self._progress(frame):
                    yield progress
        if not self._sends_end:
            yield Ended()

    def _progress(self, frame: Frame) -> Progress | None:
        # A frame that has no id of its own, as an error may not, carries the one before it.
        is_new = frame.id not in self._seen
        if not is_new and frame.event != "error":
            return None
        if is_new and frame.id:
            self._seen[frame.id] = None
            if len(self._seen) > 2 * REMEMBERED_FRAMES:
                self._seen = dict.fromkeys(list(self._seen)[-REMEMBERED_FRAMES:])
        return Progress(self._translator.changes(frame, self._turn()), frame.id if is_new else "")


def _latest_id(frame: Frame) -> str:
    try:
        return str(msgspec.json.decode(frame.data, type=dict).get("latest_available_event_id") or "")
    except msgspec.DecodeError:
        return ""
