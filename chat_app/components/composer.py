"""The box where the user writes."""

import dataclasses

import reflex as rx

from chat_app.components.browser import ComposerForm
from chat_app.components.js import address
from chat_app.components.parts import TRANSCRIPT, icon_button, supported, when
from chat_app.components.text import t
from chat_app.components.todos import todos
from chat_app.render.rows import UserRow
from chat_app.state.chat import Chat
from chat_app.state.composer import Composer
from chat_app.state.options import Options

MODE_NAMES = {"flash": "Flash", "thinking": "Reasoning", "pro": "Pro", "ultra": "Ultra"}
MODE_HELP = "Flash answers at once. Reasoning thinks first. Pro also plans. Ultra also uses subagents."
PENDING_ROW = UserRow("u:", "user", "user", text="", files=(), at=0, editable=False)


def composer() -> rx.Component:
    return rx.el.div(
        todos(),
        ComposerForm.create(
            rx.el.textarea(
                custom_attrs={"id": "composer"},
                rows=1,
                placeholder=t("Message the agent"),
                aria_label=t("Message"),
                enter_key_hint="send",
            ),
            rx.el.div(_model_picker(), _mode_picker(), _buttons(), class_name="composer-bar"),
            list=TRANSCRIPT,
            pending_row=dataclasses.asdict(PENDING_ROW),
            limit=Options.max_message_bytes,
            too_long=t(
                "This message is over the limit of {limit} KB. Shorten it, or attach it as a file.",
                limit=Options.max_message_bytes // 1000,
            ),
            receipts=address(Composer, "receipt"),
            on_send=Composer.send,
            class_name="composer",
        ),
        class_name="dock",
    )


def _model_picker() -> rx.Component:
    return when(
        Options.models.length() > 0,
        rx.el.select(
            rx.foreach(Options.models, lambda model: rx.el.option(model.label, value=model.name)),
            value=Options.model,
            on_change=Options.pick_model,
            aria_label=t("Model"),
        ),
    )


def _mode_picker() -> rx.Component:
    return when(
        supported("modes"),
        rx.el.select(
            *(rx.el.option(t(label), value=name) for name, label in MODE_NAMES.items()),
            value=Options.mode,
            on_change=Options.pick_mode,
            aria_label=t("Mode"),
            title=t(MODE_HELP),
        ),
    )


def _buttons() -> rx.Component:
    busy = (Chat.status == "running") | (Chat.status == "stopping") | (Composer.sending_to != "")
    stop = icon_button("stop", "Stop", class_name="icon-button primary stop", on_click=Composer.stop)
    return rx.el.div(
        when(busy, stop),
        icon_button("up", "Send", class_name="icon-button primary send", type="submit"),
        class_name="composer-buttons",
    )
