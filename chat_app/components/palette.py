"""The command palette, the list of shortcuts, and the buttons that open search."""

from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec
from reflex.vars import ObjectVar

from chat_app.components.controls import Moment
from chat_app.components.find import find_bar, search_field
from chat_app.components.js import module
from chat_app.components.parts import icon, icon_button, when
from chat_app.components.text import t
from chat_app.state.chat import Chat
from chat_app.state.search import Indexing, Result, Search

__all__ = ["find_bar", "find_button", "palette", "search_button"]

# Controls elsewhere on the page, by their `data-command`. Each is offered while the page has it.
CONTROLS = {
    "rename": ("pencil", "Rename chat"),
    "pin": ("pin", "Pin chat"),
    "unpin": ("pin", "Unpin chat"),
    "export-markdown": ("export", "Export as Markdown"),
    "export-json": ("export", "Export as JSON"),
    "delete": ("bin", "Delete chat"),
    "regenerate": ("again", "Regenerate the last answer"),
    "edit": ("pencil", "Edit the last message"),
    "copy-answer": ("copy", "Copy the last answer"),
    "toggle-sidebar": ("sidebar", "Show or hide the sidebar"),
}
THEMES = {"light": "Use the light theme", "dark": "Use the dark theme", "": "Use the system's theme"}
SHORTCUTS = {
    "Search and commands": "Mod K",
    "Find in this chat": "Mod F",
    "New chat": "Mod Shift O",
    "Show or hide the sidebar": "Mod B",
    "Settings": "Mod ,",
    "Keyboard shortcuts": "Mod /",
    "Send": "Enter",
    "New line": "Shift Enter",
    "Recall an earlier message": "↑",
    "Stop the run": "Esc",
}


class CommandDialog(rx.Component):
    library, tag = module("palette.jsx"), "CommandDialog"
    command: rx.Var[str]
    letter: rx.Var[str]


class CommandButton(rx.Component):
    library, tag = module("palette.jsx"), "CommandButton"
    command: rx.Var[str]
    title: rx.Var[str]


class Combobox(rx.Component):
    library, tag = module("palette.jsx"), "Combobox"
    answered: rx.Var[int]
    version: rx.Var[str]  # the question is asked again when this changes
    on_ask: rx.EventHandler[passthrough_event_spec(int, str, bool)]


def search_button() -> rx.Component:
    keys = rx.el.kbd(" K", class_name="mod", aria_hidden="true")
    return CommandButton.create(
        icon("search"), rx.el.span(t("Search")), keys, command="palette", class_name="side-item"
    )


def find_button() -> rx.Component:
    label = t("Find in this chat")
    button = CommandButton.create(
        icon("search"), command="find", aria_label=label, title=label, class_name="icon-button"
    )
    return when(Chat.phase == "ready", button)


def palette() -> rx.Component:
    return rx.fragment(
        CommandDialog.create(
            palette_body(), command="palette", letter="k", aria_label=t("Search and commands"), class_name="palette"
        ),
        CommandDialog.create(
            _shortcuts(),
            command="shortcuts",
            letter="/",
            aria_label=t("Keyboard shortcuts"),
            class_name="palette shortcuts",
        ),
    )


@rx.memo
def palette_body() -> rx.Component:
    field = search_field(
        t("Search chats, messages and actions"), role="combobox", aria_controls="found", aria_autocomplete="list"
    )
    return Combobox.create(
        rx.el.div(icon("search"), field, _close_button(), class_name="palette-head"),
        rx.el.div(
            _group(t("Actions"), *_actions()),
            _group(t("Chats"), rx.foreach(Search.threads, _thread), class_name="answers"),
            _group(t("Messages"), rx.foreach(Search.messages, _message), class_name="answers"),
            id="found",
            role="listbox",
            aria_label=t("Results"),
        ),
        rx.el.div(_verdict(), role="status", class_name="palette-verdict answers"),
        when(Indexing.phase, _indexing()),
        answered=Search.answered,
        version=Indexing.phase,
        on_ask=Search.ask,
        class_name="palette-body",
    )


def _close_button() -> rx.Component:
    return icon_button("close", "Close", data_close="")


def _group(label: rx.Var[str], *options: rx.Component, **props: Any) -> rx.Component:
    caption = rx.el.div(label, class_name="caption", aria_hidden="true")
    return rx.el.div(caption, *options, role="group", aria_label=label, **props)


def _actions() -> list[rx.Component]:
    def action(picture: str, label: rx.Var[str], how: str, name: str = "", **props: Any) -> rx.Component:
        return rx.el.div(icon(picture), label, role="option", data_action=how, data_name=name, **props)

    return [
        action("plus", t("New chat"), "go", "/"),
        action("search", t("Find in this chat"), "run", "find", data_in_thread=True),
        action("page", t("Read and print"), "page", "read", data_in_thread=True),
        *(action(picture, t(label), "press", name) for name, (picture, label) in CONTROLS.items()),
        action("list", t("Index all my chats"), "stay", on_click=Indexing.index_all),
        action("terminal", t("Show keyboard shortcuts"), "run", "shortcuts"),
        action("tool", t("Open settings"), "run", "settings"),
        *(action("sliders", t(label), "theme", name) for name, label in THEMES.items()),
    ]


def _marked(result: ObjectVar[Result]) -> rx.Component:
    return rx.foreach(result.pieces, lambda piece: rx.cond(piece.marked, rx.el.mark(piece.text), piece.text))


def _time(result: ObjectVar[Result]) -> rx.Component:
    return when(result.at, Moment.create(at=result.at))


def _thread(result: ObjectVar[Result]) -> rx.Component:
    title = rx.el.span(rx.cond(result.pieces.length() > 0, _marked(result), t("New chat")))
    return rx.el.div(icon("chat"), title, _time(result), role="option", data_thread=result.thread)


def _message(result: ObjectVar[Result]) -> rx.Component:
    return rx.el.div(
        rx.el.small(
            rx.el.span(rx.cond(result.title, result.title, t("New chat"))),
            rx.el.span(rx.cond(result.kind == "question", t("Your message"), t("Answer"))),
            class_name="facts",
        ),
        rx.el.span(_marked(result), class_name="snippet"),
        role="option",
        data_thread=result.thread,
        data_message=result.message,
    )


def _verdict() -> rx.Component:
    count = Search.threads.length() + Search.messages.length()
    nothing = rx.el.p(
        t("Nothing found. Chats from other apps are searched once you have opened or indexed them."),
        when(
            Indexing.phase != "going",
            rx.el.button(t("Index all my chats"), class_name="button", on_click=Indexing.index_all),
        ),
        class_name="nothing",
    )
    counted = rx.el.span(t("Results: {count}", count=count), class_name="visually-hidden")
    return rx.cond(Search.problem, rx.el.p(t(Search.problem), class_name="problem"), rx.cond(count, counted, nothing))


def _indexing() -> rx.Component:
    going = rx.fragment(
        rx.el.progress(value=Indexing.done, max=Indexing.total, aria_label=t("Indexing")),
        t("Indexed {done} of {total} chats…", done=Indexing.done, total=Indexing.total),
    )
    done = rx.cond(
        Indexing.failed,
        t(
            "Indexing is done, but {failed} of {total} chats could not be read.",
            failed=Indexing.failed,
            total=Indexing.total,
        ),
        t("All your chats are indexed."),
    )
    ended = rx.match(
        Indexing.phase, ("done", done), ("failed", t("Indexing stopped. {cause}", cause=t(Indexing.problem))), ""
    )
    return rx.el.div(
        when(Indexing.phase == "going", going),
        rx.el.span(ended, role="status"),
        class_name="palette-foot",
        data_phase=Indexing.phase,
    )


def _shortcuts() -> rx.Component:
    def key(name: str) -> rx.Component:
        return rx.el.kbd(class_name="mod") if name == "Mod" else rx.el.kbd(name)

    lines = [rx.el.div(rx.el.dt(t(what)), rx.el.dd(*map(key, keys.split()))) for what, keys in SHORTCUTS.items()]
    head = rx.el.div(rx.el.h2(t("Keyboard shortcuts")), _close_button(), class_name="palette-head")
    return rx.el.div(head, rx.el.dl(*lines), class_name="palette-body")
