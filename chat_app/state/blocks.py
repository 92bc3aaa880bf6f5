"""What the buttons of a table or a fence do. The browser may hold only a part of it, so its source comes from here."""

import asyncio
from dataclasses import dataclass
from typing import Any, Literal

import reflex as rx

from chat_app.backends.errors import Conflict
from chat_app.render.markdown.links import ResolveFile
from chat_app.render.markdown.whole import extension_of, table_csv, table_html
from chat_app.state.clipboard import copy

Action = Literal["copy", "code", "csv", "markdown", "enlarge"]


@dataclass(frozen=True)
class WholeTable:
    html: str
    cut: bool


class Blocks(rx.State):
    enlarged: rx.Field[WholeTable | None] = rx.field(None)


async def act_on(state: rx.State, source: str, action: Action, label: str, resolve_file: ResolveFile) -> Any:
    """Returns the event that the handler must return. `label` is a fence's."""
    if not source:
        raise Conflict("There is nothing in this block yet.", 409)
    if action == "copy":
        return await copy(state, source)
    if action != "enlarge":
        return await asyncio.to_thread(_download, source, action, label)
    table = WholeTable(*await asyncio.to_thread(table_html, source, resolve_file))
    # Emptied at once, or a reconnect would open it again.
    for value in (table, None):
        async with state:
            (await state.get_state(Blocks)).enlarged = value
    return None


def _download(source: str, action: Action, label: str) -> Any:
    if action == "csv":
        return rx.download(data=table_csv(source), filename="table.csv")
    name = "table.md" if action == "markdown" else f"code.{extension_of(label)}"
    return rx.download(data=f"{source}\n".encode(), filename=name)
