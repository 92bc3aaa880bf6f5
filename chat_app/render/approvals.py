"""Rows for a run that waits for approval or for a reply."""

from dataclasses import dataclass

from chat_app.fold.messages import Prompt
from chat_app.fold.turn import Turn
from chat_app.render.rows import Row


@dataclass(frozen=True)
class ApprovalRow(Row):
    id: str


def approval_rows(turn: Turn, next_prompt: Prompt | None, last: bool) -> list[Row]:
    return []
