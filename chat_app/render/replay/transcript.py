"""A run's transcript as it stood after any of its events, from the same reducer and rows as the live view."""

from collections.abc import Iterable
from dataclasses import replace

import msgspec

from chat_app.fold.events import Event
from chat_app.fold.reducer import Fold, reduce, replay
from chat_app.render import units
from chat_app.render.files.paths import FileUrls
from chat_app.render.replay.seekable import SeekableProse
from chat_app.render.replay.timeline import Timeline
from chat_app.render.rows import FooterRow, Row, SubtaskRow
from chat_app.render.transcript.approvals import ApprovalRow
from chat_app.render.transcript.prose import Prose
from chat_app.render.transcript.turns import RenderOptions, Setting, TurnRows

CHECKPOINT_EVERY = 250


class NoFiles(FileUrls):
    """For a run that has no thread here: its paths lead nowhere."""

    def __init__(self) -> None:
        super().__init__("", "")

    def url(self, path: str) -> str:
        return ""

    def resolve(self, path: str) -> None:
        return None


class Replay:
    """A position is a number of events, from 1."""

    def __init__(self, options: RenderOptions) -> None:
        self.options = options
        self.events: list[Event] = []
        self.timeline = Timeline(options.show_details)
        self.opened: frozenset[str] = frozenset()
        self._end = Fold()
        self._checkpoints = [self._end]
        self._prose: dict[str, SeekableProse] = {}

    @property
    def is_over(self) -> bool:
        return not self._end.turn.active

    def extend(self, events: Iterable[Event]) -> None:
        """Also renders as it goes, so that no seek has to parse much Markdown."""
        for event in events:
            self._end = reduce(self._end, event)
            self.events.append(event)
            self.timeline.add(event, self._end.turn)
            if len(self.events) % CHECKPOINT_EVERY == 0:
                self._checkpoints.append(self._end)
                self._rows(self._end, self._end.turn.order[-2:])
        self._rows(self._end)

    def rows_at(self, position: int) -> list[Row]:
        number = position // CHECKPOINT_EVERY
        fold = replay(self.events[number * CHECKPOINT_EVERY : position], self._checkpoints[number])
        return [stilled(row, self.events[position - 1].at) for row in self._rows(fold)]

    def block_source(self, row_key: str, block: int) -> str:
        prose = self._prose.get(row_key.rpartition(":")[0])
        return prose.source_of(block) if prose else ""

    def _rows(self, fold: Fold, only: tuple[str, ...] | None = None) -> list[Row]:
        turn = fold.turn if only is None else msgspec.structs.replace(fold.turn, order=only)
        # A new view each time, since its cache assumes that time runs forwards. Only the last turn offers actions.
        view = _SeekingRows(self.options, self._prose)
        return view.update(turn, Setting(last=False, next_prompt=None, opened=self.opened, folds=False))


def stilled(row: Row, now: float) -> Row:
    """With its clock stopped at `now`, and without the answer that a later turn gave it."""
    if isinstance(row, ApprovalRow):
        return replace(row, state="open")
    if isinstance(row, SubtaskRow) and row.started_at:
        return replace(row, started_at=0, duration=units.duration(now - row.started_at))
    return replace(row, started_at=0) if isinstance(row, FooterRow) else row


class _SeekingRows(TurnRows):
    def __init__(self, options: RenderOptions, shelf: dict[str, SeekableProse]) -> None:
        super().__init__(options)
        self._shelf = shelf

    def _prose(self, key: str) -> Prose:
        return self._shelf.get(key) or self._shelf.setdefault(key, SeekableProse(self._options.urls))
