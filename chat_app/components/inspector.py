"""The way into the run inspector. Its dialog, in replay.py, is fetched when it first opens."""

import reflex as rx

from chat_app.components.browser import PatchFeed
from chat_app.components.js import address
from chat_app.components.parts import when
from chat_app.components.replay import REPLAY, TIMELINE, replay_dialog
from chat_app.state.inspector import Inspector


def inspector() -> rx.Component:
    dialog = replay_dialog()

    class Fetched(rx.NoSSRComponent):
        library, tag = dialog.library, dialog.tag

    def feed(store: str, name: str) -> rx.Component:
        source = address(Inspector, f"{name}_patch")
        return PatchFeed.create(
            name=store, source=source, on_confirm=lambda seq: Inspector.confirm(name, seq), on_lost=Inspector.resend
        )

    return rx.fragment(
        feed(REPLAY, "rows"), feed(TIMELINE, "bars"), when(Inspector.phase | Inspector.place, Fetched.create())
    )
