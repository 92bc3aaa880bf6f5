"""Files in the transcript."""

from typing import Any

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.controls import WhenShown
from chat_app.components.parts import icon, when
from chat_app.components.text import t
from chat_app.render.rows import Edits, FileLink, FilesRow
from chat_app.state.edits import Recorded
from chat_app.state.panel import Panel


def attachments(files: Any) -> rx.Component:
    return when(files.length() > 0, _cards(files))


@rx.memo
def files_view(row: ObjectVar[FilesRow]) -> rx.Component:
    return _cards(row.files)


@rx.memo
def edits_card(run: rx.Var[str], expected: ObjectVar[Edits]) -> rx.Component:
    """What the calls tell stands until the backend's record has come, so that the card seldom moves anything."""
    recorded = Recorded.edits[run]
    edits = (recorded | expected).to(Edits)
    card = rx.el.button(
        icon("diff"),
        rx.el.strong(rx.cond(edits.count == 1, t("Edited 1 file"), t("Edited {count} files", count=edits.count))),
        rx.el.span(edits.names, class_name="edits-names"),
        when(edits.added + edits.removed, rx.el.ins("+", edits.added), rx.el.del_("−", edits.removed)),
        icon("chevron"),
        class_name="card edits",
        on_click=Panel.show_changes(run),
    )
    return rx.fragment(
        when(edits.count, card), when(~recorded.bool(), WhenShown.create(subject=run, on_shown=Recorded.load(run)))
    )


def _cards(files: Any) -> rx.Component:
    return rx.el.div(rx.foreach(files, lambda file: file_card(file=file)), class_name="file-cards")


@rx.memo
def file_card(file: ObjectVar[FileLink]) -> rx.Component:
    """A file that is still on its way to the backend has no path."""
    label = t("Download {name}", name=file.name)
    download = rx.el.elements.a(
        icon("download"),
        href=f"{file.url}?download",
        download="",
        class_name="icon-button",
        aria_label=label,
        title=label,
    )
    return rx.el.div(
        rx.el.button(
            rx.cond(
                file.is_image & file.url.bool(),
                rx.el.img(src=file.url, alt="", loading="lazy", class_name="thumbnail"),
                icon("file"),
            ),
            rx.el.span(file.name),
            rx.el.small(file.note),
            disabled=~file.path.bool(),
            on_click=Panel.show(file.path, ""),
        ),
        when(file.path, download),
        class_name="file-card",
    )
