"""Files in the transcript."""

from typing import Any

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.parts import icon, when
from chat_app.components.text import t
from chat_app.render.rows import FileLink, FilesRow
from chat_app.state.panel import Panel


def attachments(files: Any) -> rx.Component:
    return when(files.length() > 0, _cards(files))


@rx.memo
def files_view(row: ObjectVar[FilesRow]) -> rx.Component:
    return _cards(row.files)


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
            icon("file"),
            rx.el.span(file.name),
            rx.el.small(file.note),
            disabled=~file.path.bool(),
            on_click=Panel.show(file.path, ""),
        ),
        when(file.path, download),
        class_name="file-card",
    )
