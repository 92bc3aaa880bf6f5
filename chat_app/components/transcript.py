"""The virtual list of rows, and which component draws which."""

from collections.abc import Callable

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.approvals import approval_view
from chat_app.components.browser import RowList
from chat_app.components.endings import footer_view, notice_view
from chat_app.components.files import files_view
from chat_app.components.messages import reasoning_view, sources_view, text_view
from chat_app.components.parts import TRANSCRIPT, icon_button
from chat_app.components.pictures import pictures_view
from chat_app.components.prompt import user_view
from chat_app.components.questions import question_view
from chat_app.components.steps import step_view
from chat_app.components.subtasks import subtask_view
from chat_app.components.text import t
from chat_app.components.welcome import placeholder
from chat_app.render import rows
from chat_app.render.transcript.approvals import ApprovalRow
from chat_app.render.transcript.pictures import PicturesRow
from chat_app.state.chat import Chat
from chat_app.state.live import Live

VIEWS: dict[str, tuple[type[rows.Row], Callable[..., rx.Component]]] = {
    "text": (rows.TextRow, text_view),
    "user": (rows.UserRow, user_view),
    "reasoning": (rows.ReasoningRow, reasoning_view),
    "sources": (rows.SourcesRow, sources_view),
    "step": (rows.StepRow, step_view),
    "subtask": (rows.SubtaskRow, subtask_view),
    "files": (rows.FilesRow, files_view),
    "question": (rows.QuestionRow, question_view),
    "approval": (ApprovalRow, approval_view),
    "pictures": (PicturesRow, pictures_view),
    "notice": (rows.NoticeRow, notice_view),
    "footer": (rows.FooterRow, footer_view),
}


@rx.memo
def row_view(row: ObjectVar[rows.Row]) -> rx.Component:
    cases = [(name, view(row=row.to(kind))) for name, (kind, view) in VIEWS.items()]
    return rx.el.div(
        rx.match(row.view, *cases, rx.fragment()),
        class_name=f"row row-{row.view}",
        data_row=rx.cond(row.kind, row.kind, None),
        data_key=row.key,
    )


def transcript() -> rx.Component:
    return RowList.create(
        placeholder(),
        icon_button("down", "Jump to latest", class_name="icon-button to-end", data_to_end=""),
        name=TRANSCRIPT,
        view=row_view,
        label=t("Conversation"),
        follow=True,
        has_older=Chat.has_older,
        on_reach_start=Live.show_older,
        class_name="transcript",
    )
