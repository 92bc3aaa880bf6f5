"""What one tab shows of a thread, and the patches that keep it so."""

from collections.abc import Sequence

from chat_app.fold.messages import Call, SubtaskStep
from chat_app.fold.turn import Turn
from chat_app.render.patches import Op, diff
from chat_app.render.rows import Row, StepRow, SubtaskRow
from chat_app.render.transcript.turns import RenderOptions, Setting, TurnRows

# Turns are rendered from the end, about this many characters at a time, as the reader scrolls back.
FIRST_REVEAL, REVEAL = 2500, 10_000
ROW_CHARS = 150


class RowWindow:
    def __init__(self, options: RenderOptions) -> None:
        self.rows: list[Row] = []
        self.hidden_turns = 0
        self._options = options
        self._turns: Sequence[Turn] = ()
        self._views: dict[str, TurnRows] = {}
        self._opened: dict[str, frozenset[str]] = {}
        self._backfill: dict[str, dict[str, tuple[SubtaskStep, ...]]] = {}
        self._to_reveal = FIRST_REVEAL
        self._wanted = ""
        self._disturbed = True

    def reveal_more(self) -> None:
        self._to_reveal, self._disturbed = REVEAL, True

    def reveal(self, message_id: str) -> None:
        """Show everything back to this message."""
        self._wanted, self._disturbed = message_id, True

    def toggle(self, key: str) -> None:
        if view := self._view_with(key):
            self._opened[view.turn.key] = self._opened.get(view.turn.key, frozenset()) ^ {key}
            self._disturbed = True

    def subtask(self, key: str) -> tuple[Turn, Call] | None:
        """The call behind an open subtask card."""
        view = self._view_with(key)
        if not view or key not in self._opened.get(view.turn.key, ()):
            return None
        calls = {f"c:{reply.id}:{n}": call for reply in view.turn.replies() for n, call in enumerate(reply.calls)}
        is_card = any(row.key == key and isinstance(row, SubtaskRow) for row in view.rows)
        return (view.turn, calls[key]) if is_card else None

    def add_steps(self, turn: Turn, key: str, steps: tuple[SubtaskStep, ...]) -> None:
        self._backfill[turn.key] = self._backfill.get(turn.key, {}) | {key: steps}
        self._disturbed = True

    def block_source(self, row_key: str, block: int) -> str:
        view = self._view_with(row_key)
        prose = view.prose.get(row_key.rpartition(":")[0]) if view else None
        return prose.source_of(block) if prose else ""

    def is_current(self, turns: Sequence[Turn]) -> bool:
        """Whether at most the last two turns have changed, which is the case for every chunk of a live run."""
        return turns is self._turns and not self._disturbed and bool(turns) and turns[-1].key in self._views

    def update(self, source: Sequence[Turn]) -> list[Op]:
        """`source` may have its last two turns replaced in place between calls, or even during one."""
        turns = source[:]
        if self.is_current(source):
            start = max(self.hidden_turns, len(turns) - 2)
            offset = len(self.rows) - sum(len(self._views[turn.key].rows) for turn in turns[start:])
        else:
            self._turns, self._disturbed = source, False
            self.hidden_turns = start = self._first_shown(turns)
            self._views = {turn.key: self._views.get(turn.key) or TurnRows(self._options) for turn in turns[start:]}
            offset = 0
        rows = [row for index in range(start, len(turns)) for row in self._rows_of(turns, index)]
        ops = diff(self.rows[offset:], rows, offset)
        self.rows[offset:] = rows
        return ops

    def _rows_of(self, turns: Sequence[Turn], index: int) -> list[Row]:
        turn, last = turns[index], index == len(turns) - 1
        opened, backfill = self._opened.get(turn.key, frozenset()), self._backfill.get(turn.key, {})
        return self._views[turn.key].update(
            turn, Setting(last, None if last else turns[index + 1].prompt, opened, backfill)
        )

    def _first_shown(self, turns: Sequence[Turn]) -> int:
        shown = (turn.key in self._views or self._wanted in turn.messages for turn in turns)
        start = next((index for index, is_shown in enumerate(shown) if is_shown), None)
        if start is None:
            start, self._to_reveal = len(turns), FIRST_REVEAL
        while start and self._to_reveal > 0:
            start -= 1
            self._to_reveal -= _weight(turns[start])
        return start

    def _view_with(self, key: str) -> TurnRows | None:
        card = key.rpartition("/")[0]
        views = reversed(self._views.values())
        return next((view for view in views if any(_names(row) & {key, card} for row in view.rows)), None)


def _names(row: Row) -> set[str]:
    return {row.step.key} if isinstance(row, StepRow) else {row.key}


def _weight(turn: Turn) -> int:
    replies = sum(sum(map(len, reply.text)) + ROW_CHARS * len(reply.calls) for reply in turn.replies())
    return replies + 2 * ROW_CHARS
