"""The list of threads."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.account import account_menu
from chat_app.components.palette import search_button
from chat_app.components.parts import icon, when
from chat_app.components.preferences import settings_button
from chat_app.components.text import t
from chat_app.state.chat import Chat
from chat_app.state.sidebar import Sidebar, ThreadLink


def sidebar() -> rx.Component:
    return rx.el.nav(
        rx.el.div(icon("logo"), "Threadfold", class_name="brand"),
        rx.el.a(icon("plus"), t("New chat"), href="/", class_name="side-item"),
        search_button(),
        rx.el.div(
            rx.foreach(Sidebar.threads, _thread),
            when(Sidebar.has_more, rx.el.button(t("Show more"), on_click=Sidebar.show_more, class_name="side-item")),
            class_name="threads",
        ),
        settings_button(),
        account_menu(),
        aria_label=t("Chats"),
        class_name="sidebar",
    )


def _thread(thread: ObjectVar[ThreadLink]) -> rx.Component:
    return rx.el.a(
        rx.el.span(rx.cond(thread.title, thread.title, t("New chat"))),
        when(thread.running, rx.el.span(class_name="pulse", role="img", aria_label=t("Running"))),
        href=f"/chat/{thread.id}",
        aria_current=rx.cond(thread.id == Chat.thread, "page", None),
        class_name="side-item",
    )
