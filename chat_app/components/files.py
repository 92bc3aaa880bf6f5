"""Files in the transcript."""

from typing import Any

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.parts import icon, outside_link, when
from chat_app.render.rows import FileLink, FilesRow


def attachments(files: Any) -> rx.Component:
    return when(files.length() > 0, rx.el.div(rx.foreach(files, _card), class_name="file-cards"))


@rx.memo
def files_view(row: ObjectVar[FilesRow]) -> rx.Component:
    return rx.el.div(rx.foreach(row.files, _card), class_name="file-cards")


def _card(file: ObjectVar[FileLink]) -> rx.Component:
    return outside_link(
        icon("file"), rx.el.span(file.name), rx.el.small(file.note), href=file.url, class_name="file-card"
    )
