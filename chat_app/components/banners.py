"""What the page says about itself: lost connections, passing errors, and outcomes for screen readers."""

import reflex as rx

from chat_app.components.browser import Briefly, CopyOnChange, WhileDisconnected
from chat_app.components.js import address
from chat_app.components.messages import enlarged_table
from chat_app.components.parts import icon, when
from chat_app.components.text import t
from chat_app.state.chat import NOT_LOGGED, Chat
from chat_app.state.clipboard import Clipboard
from chat_app.state.notices import Notice
from chat_app.state.options import Options


def banners() -> rx.Component:
    problem = rx.cond(Chat.problem, Chat.problem, Options.problem)
    return rx.fragment(
        rx.el.div(
            WhileDisconnected.create(
                _banner(t("Reconnecting… A run in progress goes on, and this page will catch up."))
            ),
            when(problem, _banner(t(problem), " ", t("Trying again…"))),
            when(Chat.log_trouble, _banner(t(NOT_LOGGED), " ", t(Chat.log_trouble))),
            Briefly.create(
                _banner(t(Notice.text), symbol=rx.cond(Notice.is_warning, "alert", "check")), number=Notice.number
            ),
            role="status",
            class_name="banners",
        ),
        rx.el.div(t(Chat.outcome), role="status", class_name="visually-hidden", data_outcome=""),
        CopyOnChange.create(source=address(Clipboard, "text")),
        enlarged_table(),
    )


def _banner(*words: object, symbol: str | rx.Var[str] = "alert") -> rx.Component:
    return rx.el.p(icon(symbol), rx.el.span(*words), class_name="banner")
