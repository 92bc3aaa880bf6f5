"""What stands in place of a transcript that has no rows."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.bridge.backend import Starter
from chat_app.components.js import imported
from chat_app.components.parts import icon, when
from chat_app.components.text import t
from chat_app.state.chat import Chat
from chat_app.state.options import Options


def placeholder() -> rx.Component:
    return rx.el.div(
        rx.match(
            Chat.phase,
            ("new", _welcome()),
            ("ready", _welcome()),
            ("missing", _missing()),
            rx.el.span(icon("status s-running"), role="status", aria_label=t("Loading"), class_name="loading"),
        ),
        class_name="placeholder",
    )


def _welcome() -> rx.Component:
    return rx.fragment(
        rx.el.h2(t("What shall we work on?")),
        when(
            Options.demo,
            rx.el.p(
                t(
                    "This is a demo: a script plays the model's part. "
                    "To use a real model or your own agent server, start Threadfold with one of these:"
                ),
                rx.el.code("threadfold --model ollama:qwen3"),
                rx.el.code("threadfold --backend http://localhost:8001"),
                class_name="demo-note",
            ),
        ),
        rx.el.div(rx.foreach(Options.starters, _starter), class_name="starters"),
    )


def _starter(starter: ObjectVar[Starter]) -> rx.Component:
    send = imported("composer.jsx", "compose").partial(starter.prompt, True)
    return rx.el.button(
        rx.el.strong(t(starter.title)),
        rx.el.span(starter.prompt),
        class_name="card starter",
        custom_attrs={"onClick": send},
    )


def _missing() -> rx.Component:
    return rx.fragment(
        rx.el.h2(t("This chat was not found")),
        rx.el.p(t("It may have been deleted, or it may belong to someone else.")),
        rx.el.a(t("Start a new chat"), href="/", class_name="button"),
    )
