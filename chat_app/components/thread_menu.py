"""The menu of a thread, in the sidebar and in the header, and the dialogs that it leads to."""

from typing import Any

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.controls import Popup, ask_form, opener
from chat_app.components.parts import icon, outside_link, when
from chat_app.components.text import t
from chat_app.render.threads import ThreadRow
from chat_app.state.threads import MAX_TITLE_CHARS, Threads

BASE_URL = rx.Var("import.meta.env.BASE_URL").to(str)


def title_of(thread: ObjectVar[ThreadRow]) -> rx.Var[str]:
    return rx.cond(thread.title, thread.title, t("New chat"))


@rx.memo
def thread_menu(thread: ObjectVar[ThreadRow], label: rx.Var[str], commands: rx.Var[bool]) -> rx.Component:
    """With `commands`, its items are also on the page while it is closed, hidden, for the command palette to click."""
    button = rx.el.button(
        icon("more"),
        type="button",
        aria_label=label,
        aria_haspopup="dialog",
        data_opens="menu",
        class_name="icon-button",
    )
    return opener(
        rx.el.span(button, when(commands, rx.el.span(_items(thread=thread), hidden=True))),
        class_name="thread-menu",
        keeps=("rename", rx.cond(commands, f"title/{thread.key}", f"listed/{thread.key}")),
        menu=Popup.create(_items(thread=thread), label=label, menu=True, class_name="popup popup-menu"),
        rename=_rename(thread),
        delete=_delete(thread),
    )


@rx.memo
def _items(thread: ObjectVar[ThreadRow]) -> rx.Component:
    def item(element: Any, command: str, symbol: str, words: str, opens: str = "", **props: Any) -> rx.Component:
        return element(icon(symbol), t(words), data_command=command, data_opens=opens, **props)

    button, link, export = rx.el.button, rx.el.elements.a, f"{BASE_URL}export/{thread.key}"
    pin = rx.cond(
        thread.pinned,
        item(button, "unpin", "pin", "Unpin", on_click=Threads.pin(thread.key, False)),
        item(button, "pin", "pin", "Pin", on_click=Threads.pin(thread.key, True)),
    )
    return rx.el.div(
        item(button, "rename", "pencil", "Rename", opens="rename"),
        pin,
        item(outside_link, "read", "page", "Read and print", href=f"{BASE_URL}read/{thread.key}"),
        item(link, "export-markdown", "export", "Export as Markdown", href=f"{export}.md", download=""),
        item(link, "export-json", "export", "Export as JSON", href=f"{export}.json", download=""),
        item(button, "delete", "bin", "Delete", opens="delete"),
    )


def _rename(thread: ObjectVar[ThreadRow]) -> rx.Component:
    return _dialog(
        "Rename chat",
        rx.el.input(name="text", aria_label=t("Name"), max_length=MAX_TITLE_CHARS, required=True, class_name="field"),
        action="Save",
        initial=thread.title,
        on_ask=lambda ticket, text: Threads.rename(thread.key, ticket, text),
    )


def _delete(thread: ObjectVar[ThreadRow]) -> rx.Component:
    return _dialog(
        "Delete this chat?",
        rx.el.p(
            t("“{title}” will be deleted, with its messages and files. This cannot be undone.", title=title_of(thread))
        ),
        when(thread.mark == "running", rx.el.p(t("The agent is still working in it, and will be stopped first."))),
        action="Delete",
        tone="destructive",
        on_ask=lambda ticket: Threads.delete(thread.key, ticket),
    )


def _dialog(heading: str, *content: rx.Component, **form: Any) -> rx.Component:
    return Popup.create(
        rx.el.h2(t(heading)), ask_form(*content, **form), label=t(heading), class_name="popup popup-ask"
    )
