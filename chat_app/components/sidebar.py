"""The list of threads."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.account import account_menu
from chat_app.components.browser import RowList
from chat_app.components.js import module
from chat_app.components.palette import search_button
from chat_app.components.parts import icon, icon_button, when, word_for
from chat_app.components.preferences import settings_button
from chat_app.components.text import t
from chat_app.components.thread_menu import thread_menu, title_of
from chat_app.render.threads import ThreadRow
from chat_app.state.chat import Chat
from chat_app.state.sidebar import Sidebar

THREADS = "threads"  # the name of the browser's store of rows
MARK_WORDS = {
    "running": "Running",
    "waiting": "Waiting for you",
    "succeeded": "Finished, not seen yet",
    "cut_short": "Cut short, not seen yet",
    "failed": "Failed, not seen yet",
}


class SidebarControl(rx.Component):
    library, tag = module("frame.jsx"), "SidebarControl"


def sidebar() -> rx.Component:
    return rx.fragment(
        rx.el.nav(
            # The list is endless, so Tab alone would never get past it.
            rx.el.button(t("Skip to the message box"), class_name="button skip", data_to_composer=""),
            rx.el.div(icon("logo"), rx.el.span("Threadfold"), sidebar_toggle("Hide the sidebar"), class_name="brand"),
            rx.el.a(icon("plus"), t("New chat"), href="/", class_name="side-item", data_command="new-chat"),
            search_button(),
            RowList.create(
                when(Sidebar.is_empty, rx.el.p(t("Your chats will be listed here."), class_name="no-threads")),
                name=THREADS,
                view=thread_row_view,
                label=t("Your chats"),
                class_name="threads",
            ),
            rx.el.div(settings_button(), account_menu(), class_name="side-foot"),
            aria_label=t("Chats"),
            class_name="sidebar",
        ),
        SidebarControl.create(),
    )


def sidebar_toggle(label: str) -> rx.Component:
    return icon_button("sidebar", label, data_command="toggle-sidebar", aria_keyshortcuts="Control+B Meta+B")


@rx.memo
def thread_row_view(row: ObjectVar[ThreadRow]) -> rx.Component:
    return rx.match(
        row.kind,
        ("heading", rx.el.h2(t(row.title), class_name="side-heading")),
        ("more", _more()),
        _thread(row),
    )  # pyright: ignore[reportReturnType]


@rx.memo
def _more() -> rx.Component:
    """Mounted when it scrolls into view. The button is for a page that then failed to load."""
    return rx.el.button(t("Show more"), on_mount=Sidebar.show_more, on_click=Sidebar.show_more, class_name="side-item")


def _thread(row: ObjectVar[ThreadRow]) -> rx.Component:
    word = word_for(row.mark, MARK_WORDS)
    return rx.el.div(
        rx.el.a(
            rx.el.span(title_of(row), title=row.title, dir="auto", class_name="thread-title"),
            when(row.mark, rx.el.span(class_name=f"icon mark m-{row.mark}", role="img", aria_label=word, title=word)),
            href=f"/chat/{row.key}",
            aria_current=rx.cond(row.key == Chat.thread, "page", None),
        ),
        thread_menu(thread=row, label=t("Options for {title}", title=title_of(row)), commands=False),
        class_name="thread",
        data_key=row.key,
        data_mark=row.mark,
    )
