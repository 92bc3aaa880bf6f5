"""The file panel, and the buttons that open it."""

from typing import Any

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.browser import PatchFeed, RowList
from chat_app.components.controls import copy_button
from chat_app.components.js import address
from chat_app.components.messages import markup
from chat_app.components.panel_browser import AcceptOffer, FileEditor, PageFrame, Pane, WhileEdited
from chat_app.components.parts import icon, icon_button, outside_link, when, word_for
from chat_app.components.text import t
from chat_app.render.files.document import PanelRow
from chat_app.state.chat import Chat
from chat_app.state.panel import Panel, PanelRows

ROWS = "panel"  # the name of the browser's store of rows
MODES = {"preview": "Preview", "source": "Source", "diff": "Changes"}
CHANGES = {"created": "New", "modified": "Changed", "deleted": "Deleted"}
EDITOR_WORDS = {
    "field": "The file's text",
    "save": "Save",
    "overwrite": "Overwrite",
    "done": "Done",
    "discard": "Discard",
    "confirmDiscard": "Discard your edits?",
    "saved": "No unsaved edits",
    "unsaved": "Unsaved edits",
    "conflict": "This file has changed since you began to edit it. Overwrite it with your text, or discard your edits.",
    "offline": "Threadfold cannot be reached. Your edits are kept.",
}
PAGE_WORDS = {"error": "This page has an error: {cause}", "missing": "This page could not load a script: {cause}"}


def artifact_panel() -> rx.Component:
    return rx.fragment(
        PatchFeed.create(name=ROWS, source=address(PanelRows, "patch"), on_confirm=Panel.confirm, on_lost=Panel.resend),
        AcceptOffer.create(offer=Panel.offer, on_accept=Panel.accept),
        when(Panel.open, open_panel()),
    )


def artifacts_button() -> rx.Component:
    button = icon_button("panel", "Files", aria_expanded=Panel.open, on_click=Panel.toggle)
    return when(Panel.files.length() > 0, button)


def preview_button(step: Any) -> rx.Component:
    return rx.el.button(
        t("Open"),
        class_name="step-open",
        aria_label=t("Open {name}", name=step.target),
        on_click=Panel.show(step.file, step.key),
    )


@rx.memo
def open_panel() -> rx.Component:
    shown = Panel.shown
    return Pane.create(
        _header(),
        when(Panel.file.path, _toolbar()),
        when(shown.note & (shown.body != "nothing"), _note()),
        when((shown.body != "editor") & (shown.body != "loading"), _unsaved_note()),
        rx.el.div(_body(), class_name="panel-body", data_body=shown.body),
        when(shown.body == "page", _remote_switch()),
        label=t("Files"),
        resize_label=t("Resize the file panel"),
        asked=Panel.asked,
        on_close=Panel.close,
        on_return=Panel.reload,
    )


def _header() -> rx.Component:
    return rx.el.header(
        rx.el.select(
            when(~Panel.file.path.bool(), rx.el.option(t("Changed files"), value="")),
            rx.foreach(Panel.files, lambda file: rx.el.option(file.name, value=file.path)),
            value=Panel.file.path,
            aria_label=t("File"),
            on_change=lambda path: Panel.show(path, ""),
        ),
        rx.el.span(
            when(Panel.shown.growing, rx.el.span(class_name="dot")),
            rx.cond(Panel.shown.draft, rx.cond(Panel.shown.growing, t("Writing…"), t("Draft")), Panel.shown.size),
            when(Panel.shown.loading, rx.el.span(t("Loading…"), class_name="loading")),
            class_name="panel-state",
        ),
        icon_button("close", "Close the file panel", on_click=Panel.close),
    )


def _toolbar() -> rx.Component:
    shown = Panel.shown
    modes = rx.foreach(
        shown.modes,
        lambda mode: rx.el.button(
            word_for(mode, MODES), aria_pressed=mode == shown.mode, on_click=Panel.set_mode(mode)
        ),
    )
    own_tab = rx.cond(shown.allows_remote, shown.source, Panel.file.url)
    return rx.el.div(
        rx.el.div(modes, class_name="panel-modes"),
        when(
            shown.can_edit & (shown.mode != "edit"),
            icon_button("pencil", "Edit the file", on_click=Panel.set_mode("edit")),
        ),
        when(shown.can_copy, copy_button("Copy the file's text", on_copy=Panel.copy_text)),
        when(
            shown.stored,
            outside_link(icon("outside"), href=own_tab, **_labelled("Open in a new tab")),
            _download(icon("download"), **_labelled("Download")),
        ),
        class_name="panel-tools",
    )


def _note() -> rx.Component:
    load = rx.el.button(t("Load full file"), class_name="button", on_click=Panel.load_rest)
    words = rx.el.p(t(Panel.shown.note), role="status")
    return rx.el.div(words, when(Panel.shown.can_load_rest, load), class_name="panel-note")


def _unsaved_note() -> rx.Component:
    back = rx.el.button(t("Continue editing"), class_name="button", on_click=Panel.set_mode("edit"))
    words = rx.el.p(t("You have unsaved edits to this file. They are not shown here."), role="status")
    note = rx.el.div(words, when(Panel.shown.can_edit, back), class_name="panel-note")
    return WhileEdited.create(note, file=Panel.file.url)


def _body() -> Any:
    shown, name = Panel.shown, Panel.file.name
    rows = RowList.create(
        name=ROWS,
        view=panel_row,
        label=t("File content"),
        follow=shown.growing,
        key=shown.scope,
        class_name="panel-rows",
    )
    editor = FileEditor.create(
        file=Panel.file.url,
        source=shown.source,
        version=shown.version,
        locked=rx.cond(
            (Chat.status == "running") | (Chat.status == "stopping"),
            t("The agent is working. Save when the run has ended."),
            "",
        ),
        words={key: t(words) for key, words in EDITOR_WORDS.items()},
        on_saved=Panel.reload,
        on_done=Panel.set_mode("preview"),
    )
    page = PageFrame.create(
        source=shown.source,
        file=Panel.file.url,
        label=name,
        growing=shown.growing,
        words={key: t(words) for key, words in PAGE_WORDS.items()},
        key=shown.scope,
    )
    nothing = rx.el.div(
        icon("file"),
        rx.el.p(t(shown.note), role="status"),
        when(shown.stored, _download(t("Download"), class_name="button")),
        class_name="panel-empty",
    )
    return rx.match(
        shown.body,
        ("rows", rows),
        ("page", page),
        ("image", rx.el.img(src=shown.source, alt=name)),
        ("pdf", rx.el.iframe(src=f"{shown.source}#navpanes=0", title=name, key=shown.source)),
        ("audio", rx.el.audio(src=shown.source, controls=True, aria_label=name)),
        ("video", rx.el.video(src=shown.source, controls=True, aria_label=name)),
        ("editor", editor),
        ("nothing", nothing),
        rx.el.p(t("Loading…"), class_name="panel-empty loading"),
    )


@rx.memo
def panel_row(row: ObjectVar[PanelRow]) -> rx.Component:
    heading = rx.el.div(
        rx.el.button(row.name, disabled=row.status == "deleted", on_click=Panel.show(row.path, "")),
        rx.el.span(word_for(row.status, CHANGES), class_name="badge"),
        rx.el.ins("+", row.added),
        rx.el.del_("−", row.removed),
        when(row.note, rx.el.p(t(row.note))),
        class_name="change",
    )
    blocks = markup(row.blocks, on_use_block=Panel.use_block)
    return rx.el.div(rx.cond(row.path, heading, blocks), class_name="panel-row", data_key=row.key)


def _remote_switch() -> rx.Component:
    allowed = Panel.shown.allows_remote
    return rx.el.footer(
        rx.el.p(
            rx.cond(
                allowed,
                t("This page can reach other sites, and could send them this chat's files."),
                t("This page cannot load anything from other sites."),
            )
        ),
        rx.el.button(
            rx.cond(allowed, t("Block"), t("Allow")), class_name="button", on_click=Panel.allow_remote(~allowed)
        ),
    )


def _download(*children: Any, **props: Any) -> rx.Component:
    return rx.el.elements.a(*children, href=f"{Panel.file.url}?download", download="", **props)


def _labelled(label: str) -> dict[str, Any]:
    return {"class_name": "icon-button", "aria_label": t(label), "title": t(label)}
