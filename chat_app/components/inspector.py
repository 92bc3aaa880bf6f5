"""The way into the run inspector. Its dialog, in replay.py, is fetched when it first opens."""

from typing import Any

import reflex as rx

from chat_app.components.browser import PatchFeed
from chat_app.components.js import address
from chat_app.components.parts import icon_button, when
from chat_app.state.inspector import Inspector

REPLAY, TIMELINE = "replay", "timeline"  # the names of the browser's stores


def inspector() -> rx.Component:
    # The dialog draws rows, and a row draws our button.
    from chat_app.components.replay import replay_dialog

    dialog = replay_dialog()

    class Fetched(rx.NoSSRComponent):
        library, tag = dialog.library, dialog.tag

    feeds = (
        PatchFeed.create(name=name, source=address(Inspector, var), on_confirm=rx.noop(), on_lost=Inspector.resend)
        for name, var in ((REPLAY, "rows_patch"), (TIMELINE, "bars_patch"))
    )
    return rx.fragment(*feeds, when(Inspector.phase | Inspector.place, Fetched.create()))


def inspect_button(row: Any) -> rx.Component:
    return icon_button("timeline", "Inspect this run", on_click=Inspector.open(row.run_id))
