"""A long stretch of steps shows only its last ones, under a line that opens the rest. The agent's words always show."""

from collections.abc import Collection, Iterator
from itertools import groupby

from chat_app.render.rows import ReasoningRow, Row, Step, StepRow

LAST_SHOWN, LEAST_FOLDED = 2, 3
# Anything else, such as a card, ends a stretch.
_IN_A_STRETCH = frozenset({"step", "reasoning", "text"})


class Folding:
    """Rows after the last step are never folded, so a chunk of text reuses the last result."""

    def __init__(self) -> None:
        self._given: tuple[list[Row], Collection[str]] = ([], ())
        self._folded: list[Row] = []

    def of(self, rows: list[Row], opened: Collection[str]) -> list[Row]:
        end = next((index for index in range(len(rows), 0, -1) if isinstance(rows[index - 1], StepRow)), 0)
        if (given := (rows[:end], opened)) != self._given:
            self._given, self._folded = given, list(_by_stretch(*given))
        return self._folded + rows[end:]


def _by_stretch(rows: list[Row], opened: Collection[str]) -> Iterator[Row]:
    for is_stretch, group in groupby(rows, lambda row: row.view in _IN_A_STRETCH):
        part = list(group)
        yield from _fold(part, opened) if is_stretch else part


def _fold(rows: list[Row], opened: Collection[str]) -> list[Row]:
    steps = [(index, row.step) for index, row in enumerate(rows) if isinstance(row, StepRow)][:-LAST_SHOWN]
    if len(steps) < LEAST_FOLDED:
        return rows
    start = next(index for index, row in enumerate(rows) if isinstance(row, StepRow | ReasoningRow))
    end, key = steps[-1][0] + 1, f"more:{steps[0][1].key}"
    is_open = key in opened
    # What the reader has opened stays, or it would vanish while they read it.
    early = [row for row in rows[start:end] if is_open or not _is_closed(row)]
    hidden = [step for _, step in steps if is_open or not step.open]
    if not hidden:
        return rows
    failed = sum(step.status == "failed" for step in hidden)
    label = "1 more step" if len(hidden) == 1 else f"{len(hidden)} more steps"
    error = f"{failed} of them failed." if failed else ""
    line = Step(key, "", "list", label, "", error, (), "", openable=True, open=is_open, details=())
    return [*rows[:start], StepRow(key, "step", "steps", line), *early, *rows[end:]]


def _is_closed(row: Row) -> bool:
    return not row.step.open if isinstance(row, StepRow) else isinstance(row, ReasoningRow) and not row.open
