"""Menus, dialogs and forms that open in place, and the other browser-side controls of threads and turns."""

from typing import Any

import reflex as rx
from reflex.event import no_args_event_spec, passthrough_event_spec

from chat_app.components.js import address, module
from chat_app.components.text import t
from chat_app.state.replies import Replies


class Opener(rx.Component):
    library, tag = module("controls.jsx"), "Opener"
    names: rx.Var[list[str]]
    kept: rx.Var[str]
    draft_name: rx.Var[str]


class Popup(rx.Component):
    library, tag = module("controls.jsx"), "Popup"
    label: rx.Var[str]
    menu: rx.Var[bool]


class AskForm(rx.Component):
    library, tag = module("controls.jsx"), "AskForm"
    initial: rx.Var[str]
    replies: rx.Var[Any]
    silence: rx.Var[str]
    on_ask: rx.EventHandler[passthrough_event_spec(str, str, dict[str, str])]


class CopyButton(rx.Component):
    library, tag = module("controls.jsx"), "CopyButton"
    text: rx.Var[str]
    label: rx.Var[str]
    done: rx.Var[str]
    on_copy: rx.EventHandler[no_args_event_spec]


class WhenShown(rx.Component):
    library, tag = module("controls.jsx"), "WhenShown"
    subject: rx.Var[str]
    on_shown: rx.EventHandler[no_args_event_spec]


class Moment(rx.Component):
    library, tag = module("controls.jsx"), "Moment"
    at: rx.Var[float]


def opener(
    always: rx.Component, class_name: str, keeps: tuple[str, Any] = ("", ""), **parts: rx.Component
) -> rx.Component:
    """`keeps` names the part in which the user types, and then its draft."""
    kept, draft_name = keeps
    return Opener.create(
        always, *parts.values(), names=list(parts), kept=kept, draft_name=draft_name, class_name=class_name
    )


def awaiting_reply() -> dict[str, Any]:
    """The props of a form whose handler is `replying`."""
    silence = t("The server has not answered. Check the connection, then try again.")
    return {"replies": address(Replies, "latest"), "silence": silence}


def ask_form(*content: rx.Component, action: str, tone: str = "primary", **props: Any) -> rx.Component:
    return AskForm.create(
        *content,
        rx.el.div(
            rx.el.button(t("Cancel"), type="button", class_name="button", data_opens=""),
            rx.el.button(t(action), type="submit", class_name=f"button {tone}"),
            class_name="ask-buttons",
        ),
        class_name="ask",
        **awaiting_reply(),
        **props,
    )


def copy_button(label: str, **props: Any) -> rx.Component:
    return CopyButton.create(label=t(label), done=t("Copied"), **props)
