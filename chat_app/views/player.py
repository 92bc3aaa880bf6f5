"""One tab's replay of one run. A control only sets a value, so many quick changes are drawn in one frame."""

import asyncio
import time
from bisect import bisect_right
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from chat_app.fold.events import Event
from chat_app.redaction.disclosure import Disclosure
from chat_app.render.patches import Keyed, diff
from chat_app.render.replay.event_list import EventList, Group
from chat_app.render.replay.timeline import precise
from chat_app.render.replay.transcript import Replay
from chat_app.render.rows import Detail
from chat_app.render.transcript.turns import RenderOptions
from chat_app.views.feed import Patch, PatchFeed

FRAME_SECONDS = 1 / 25
POLL_SECONDS = 1
# Playback cuts a longer silence down to this.
LONGEST_WAIT = 1.5
NO_PAYLOAD = Detail("", "", False)

Source = Callable[[int], Awaitable[Sequence[Event]]]  # the events after so many


@dataclass(frozen=True)
class Controls:
    position: int | None = None  # None keeps to the last event
    playing: bool = False
    speed: int = 1
    opened: frozenset[str] = frozenset()
    group: Group = "all"
    text: str = ""
    page: int | None = None  # None keeps to the position
    payload_of: int = 0


class Player:
    def __init__(self, options: RenderOptions, disclosure: Disclosure) -> None:
        self.controls = Controls()
        self.closed = False
        self._replay = Replay(options)
        self._times = self._replay.timeline.times
        self._list = EventList(self._replay.events, self._times, disclosure)
        self.feeds = {"rows": PatchFeed(), "bars": PatchFeed()}
        self._shown: dict[str, Sequence[Keyed]] = {"rows": (), "bars": ()}
        self._clock = 0.0  # of playback, in the run's time
        self._wanted = asyncio.Event()

    @property
    def position(self) -> int:
        return self._within(self.controls.position)

    def set(self, **controls: Any) -> None:
        self.controls = replace(self.controls, **controls)
        self._wanted.set()

    def seek(self, position: int) -> None:
        self.set(position=None if position >= len(self._times) else max(1, position), playing=False, page=None)

    def play_or_pause(self) -> None:
        if self.controls.playing:
            self.seek(self.position)
        elif self._times:
            start = self.position if self.position < len(self._times) else 1
            self._clock = self._times[start - 1]
            self.set(position=start, playing=True, page=None)

    async def toggle(self, key: str) -> None:
        self.set(opened=self.controls.opened ^ {key})

    async def block_source(self, row_key: str, block: int) -> str:
        return await asyncio.to_thread(self._replay.block_source, row_key, block)

    def resend(self) -> None:
        for feed in self.feeds.values():
            feed.resend()
        self._wanted.set()

    def close(self) -> None:
        self.closed = True
        self.resend()  # which also ends a wait for the tab

    async def until_closed(self) -> None:
        while not self.closed:
            self._wanted.clear()
            await self._wanted.wait()

    async def frames(self, events: Sequence[Event], more: Source | None = None) -> AsyncIterator[dict[str, Any]]:
        """The values to show, until it is closed. `more` is asked for as long as the run goes on."""
        clock = asyncio.get_running_loop().time
        polled = clock()
        while not self.closed:
            await asyncio.gather(*(feed.ready() for feed in self.feeds.values()))
            began = clock()
            self._wanted.clear()
            yield await asyncio.to_thread(self.frame, self.controls, events)
            await asyncio.sleep(began + FRAME_SECONDS - clock())
            source, events = None if self._replay.is_over else more, ()
            if self.controls.playing:
                self._advance(clock() - began)
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._wanted.wait(), POLL_SECONDS if source else None)
            if source and clock() - polled >= POLL_SECONDS:
                events, polled = await source(len(self._times)), clock()

    def frame(self, controls: Controls, new_events: Sequence[Event] = ()) -> dict[str, Any]:
        """All the work of one seek. It blocks."""
        replay, values = self._replay, {}
        if new_events:
            replay.extend(new_events)
        if new_events or self.feeds["bars"].needs_reset:
            values = {"bars_patch": self._patch("bars", replay.timeline.bars()), "facts": replay.timeline.facts()}
        position, replay.opened = self._within(controls.position), controls.opened
        has_payload = 0 < controls.payload_of <= len(self._times)
        values |= {
            "rows_patch": self._patch("rows", replay.rows_at(position)),
            "position": position,
            "total": len(self._times),
            "now": round(self._times[position - 1], 3),
            "time": precise(self._times[position - 1]),
            "span": max(self._times[-1], 0.001),
            "playing": controls.playing,
            "events": self._list.page(controls.group, controls.text, controls.page, position),
            "payload_of": controls.payload_of,
            "payload": self._list.payload(controls.payload_of) if has_payload else NO_PAYLOAD,
        }
        return {name: value for name, value in values.items() if value != ()}

    def _patch(self, name: str, rows: Sequence[Keyed]) -> Patch:
        shown, self._shown[name] = self._shown[name], rows
        return self.feeds[name].patch(str(time.time()), rows, diff(shown, rows))

    def _within(self, position: int | None) -> int:
        return min(position or len(self._times), len(self._times))

    def _advance(self, seconds: float) -> None:
        if self.position < len(self._times):
            self._clock = max(self._clock + seconds * self.controls.speed, self._times[self.position] - LONGEST_WAIT)
        position = bisect_right(self._times, self._clock)
        if position < len(self._times):
            self.set(position=max(position, self.position))
        else:
            self.seek(position)
