"""How a turn stands: its notice, and the line that ends it."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.browser import Elapsed
from chat_app.components.inspector import inspect_button
from chat_app.components.panel import changes_button
from chat_app.components.parts import icon, when
from chat_app.components.text import t
from chat_app.render.rows import FooterRow, NoticeRow
from chat_app.state.turns import Turns


@rx.memo
def notice_view(row: ObjectVar[NoticeRow]) -> rx.Component:
    return rx.el.div(
        icon(rx.cond(row.tone == "plain", "stopped", "alert")),
        rx.el.p(rx.el.strong(t(row.title)), when(row.text, rx.el.span(t(row.text)))),
        when(row.retry, rx.el.button(t("Retry"), class_name="button", on_click=Turns.retry)),
        class_name=f"notice {row.tone}",
    )


@rx.memo
def footer_view(row: ObjectVar[FooterRow]) -> rx.Component:
    going = rx.el.span(
        rx.el.span(class_name="pulse"),
        rx.cond(row.status == "stopping", t("Stopping…"), t("Working")),
        when(row.started_at, Elapsed.create(since=row.started_at)),
        class_name="working",
    )
    facts = rx.el.span(
        when(row.duration, rx.el.span(row.duration)),
        when(row.tokens, rx.el.span(t("{count} tokens", count=row.tokens))),
        class_name="facts",
    )
    is_going = (row.status == "running") | (row.status == "stopping")
    return rx.el.div(
        rx.cond(is_going, going, rx.fragment(inspect_button(row), changes_button(row), facts)),
        class_name="turn-footer",
        data_status=row.status,
    )
