"""The bar above the transcript."""

import reflex as rx

from chat_app.components.palette import find_button
from chat_app.components.panel import artifacts_button
from chat_app.components.parts import when
from chat_app.components.text import t
from chat_app.state.chat import Chat
from chat_app.state.options import Options


def header() -> rx.Component:
    return rx.el.header(
        rx.el.h1(rx.cond(Chat.title, Chat.title, t("New chat"))),
        when(Options.demo, rx.el.span(t("Demo"), class_name="badge")),
        rx.el.span(when(Chat.tokens, rx.el.span(t("{count} tokens", count=Chat.tokens))), class_name="facts"),
        find_button(),
        artifacts_button(),
        class_name="header",
    )
