"""Find in thread."""

from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec

from chat_app.components.js import address, module
from chat_app.components.parts import TRANSCRIPT, icon, icon_button
from chat_app.components.text import t
from chat_app.render.words import MAX_QUERY_CHARS
from chat_app.state.chat import Chat
from chat_app.state.find import Find

reveal_spec = passthrough_event_spec(int, str, list[str])


class FindBar(rx.Component):
    library, tag = module("find.jsx"), "FindBar"
    list: rx.Var[str]
    source: rx.Var[Any]
    version: rx.Var[str]  # the thread is searched again when this changes
    words: rx.Var[Any]
    on_ask: rx.EventHandler[passthrough_event_spec(int, str)]
    on_reveal: rx.EventHandler[reveal_spec]


class Landing(rx.Component):
    library, tag = module("find.jsx"), "Landing"
    list: rx.Var[str]
    source: rx.Var[Any]
    on_reveal: rx.EventHandler[reveal_spec]


def search_field(label: rx.Var[str], **props: Any) -> rx.Component:
    """Uncontrolled, so that no keystroke waits for the server."""
    return rx.el.input(aria_label=label, placeholder=label, auto_complete="off", max_length=MAX_QUERY_CHARS, **props)


def find_bar() -> rx.Component:
    words = {
        "count": t("{number} of {total}"),
        "none": t("No matches"),
        "searching": t("Searching…"),
        "failed": t("Search failed"),
    }
    return rx.fragment(
        FindBar.create(
            icon("search"),
            search_field(t("Find in this chat")),
            rx.el.output(),
            icon_button("up", "Previous match", data_step="-1"),
            icon_button("down", "Next match", data_step="1"),
            icon_button("close", "Close"),
            list=TRANSCRIPT,
            source=address(Find, "found"),
            version=Chat.status,
            words=words,
            on_ask=Find.ask,
            on_reveal=Find.reveal,
            class_name="find-bar card",
            custom_attrs={"role": "search"},
        ),
        Landing.create(list=TRANSCRIPT, source=address(Find, "landing"), on_reveal=Find.reveal),
    )
