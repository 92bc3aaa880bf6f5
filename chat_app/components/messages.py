"""The model's words, its reasoning and its sources."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.browser import Markup
from chat_app.components.parts import icon, outside_link, when
from chat_app.components.text import t
from chat_app.render.rows import ReasoningRow, SourcesRow, TextRow
from chat_app.state.live import Live
from chat_app.state.turns import Turns

MARKUP_LABELS = {
    "copy": "Copy",
    "copied": "Copied",
    "copyFailed": "Copy failed",
    "copyCode": "Copy code",
    "copyTable": "Copy table",
    "done": "Done",
    "notDone": "Not done",
    "diagram": "Diagram",
    "diagramFailed": "This diagram could not be drawn.",
}


def markup(blocks: object, **props: object) -> rx.Component:
    return Markup.create(blocks=blocks, labels={name: t(words) for name, words in MARKUP_LABELS.items()}, **props)


@rx.memo
def text_view(row: ObjectVar[TextRow]) -> rx.Component:
    start = rx.cond(row.key.endswith(":0"), "md-start", "")
    return markup(
        row.blocks,
        class_name=f"{start} {rx.cond(row.quiet, 'quiet', '')}",
        on_copy_block=lambda block: Turns.copy_block(row.key, block),
    )


@rx.memo
def reasoning_view(row: ObjectVar[ReasoningRow]) -> rx.Component:
    return rx.fragment(
        rx.el.button(
            icon("spark"),
            rx.el.span(rx.cond(row.active, t("Thinking…"), t("Reasoning")), class_name="step-label"),
            icon("chevron"),
            class_name="step-line",
            aria_expanded=row.open,
            on_click=Live.toggle(row.key),
        ),
        when(row.blocks.length() > 0, rx.el.div(markup(row.blocks, class_name="quiet"), class_name="reasoning-tail")),
    )


@rx.memo
def sources_view(row: ObjectVar[SourcesRow]) -> rx.Component:
    return rx.el.details(
        rx.el.summary(t("Sources ({count})", count=row.links.length())),
        rx.el.ol(rx.foreach(row.links, lambda link: rx.el.li(outside_link(link.title, href=link.url)))),
        class_name="sources",
    )
