"""Numbers a run's changes, folds them, and hands them to the log and to whoever watches."""

import time
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from chat_app.fold import events as ev
from chat_app.fold.reducer import Fold, changed, replay
from chat_app.fold.turn import Turn
from chat_app.storage.log import RunKey, RunLog


class Recorder:
    def __init__(self, key: RunKey, log: RunLog, publish: Callable[[Turn], None]) -> None:
        self.key = key
        self.turn = Turn(key.run_id)
        self.cursor = ""
        self._log = log
        self._publish = publish

    def record(self, changes: Iterable[ev.Change], at: float | None = None) -> None:
        """A change that changes nothing is not an event, which keeps repeated copies out of the log."""
        at, turn, events = at or time.time(), self.turn, []
        for change in changes:
            after = changed(turn, change, at)
            if after is not turn and after != turn:
                turn = replace(after, seq=turn.seq + 1)
                events.append(ev.Event(self.key.run_id, turn.seq, at, change))
        if events:
            self._log.append(self.key, events, turn, self.cursor)
            self._show(turn)

    def show_only(self, change: ev.Change) -> None:
        """For a process that is not the run's writer."""
        self._show(changed(self.turn, change, time.time()))

    async def catch_up(self) -> None:
        """Apply what another writer has added. If events are missing before those, fold the log again."""
        events, cursor = await self._log.events(self.key.run_id, after=self.turn.seq)
        fold = replay(events, Fold(self.turn))
        if fold.early or not fold.turn.active:
            await self.reload()
        elif events:
            self.cursor = cursor
            self._show(fold.turn)

    async def reload(self) -> None:
        events, self.cursor = await self._log.events(self.key.run_id)
        self._show(replay(events, Fold(Turn(self.key.run_id))).turn)

    def _show(self, turn: Turn) -> None:
        self.turn = turn
        if turn.seq:
            self._publish(turn)
