"""The list of threads as rows, under headings for the reader's days."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

DAY = 86400
# Each heading, with the age in days of its oldest thread.
PERIODS = (("Today", 0), ("Yesterday", 1), ("Previous 7 days", 7), ("Previous 30 days", 30))
PINNED, OLDER = "Pinned", "Older"


@dataclass(frozen=True)
class ThreadRow:
    """`kind` is "thread", "heading" or "more". `mark` is "running", "waiting", an unseen ending, or empty."""

    key: str = ""
    title: str = ""
    pinned: bool = False
    mark: str = ""
    kind: str = "thread"


def thread_rows(
    threads: Sequence[tuple[float, ThreadRow]], has_more: bool, now: float, utc_offset: int
) -> list[ThreadRow]:
    """`threads` come in order, with the time of their last update. `utc_offset` is in seconds."""

    def heading(entry: tuple[float, ThreadRow]) -> str:
        updated_at, row = entry
        age = (now + utc_offset) // DAY - (updated_at + utc_offset) // DAY
        return PINNED if row.pinned else next((name for name, oldest in PERIODS if age <= oldest), OLDER)

    rows: list[ThreadRow] = []
    for name, group in groupby(threads, heading):
        rows += [ThreadRow(f":{name}", name, kind="heading"), *(row for _, row in group)]
    # A new key each time, so that it asks again if it is still in view.
    return [*rows, ThreadRow(f":more:{len(threads)}", kind="more")] if has_more else rows
