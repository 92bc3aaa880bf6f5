"""The model's words, its reasoning and its sources."""

from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec
from reflex.vars import ObjectVar

from chat_app.components.js import address, module
from chat_app.components.parts import icon, outside_link, when
from chat_app.components.text import t
from chat_app.render.rows import Link, ReasoningRow, SourcesRow, TextRow
from chat_app.state.blocks import Blocks
from chat_app.state.live import Live
from chat_app.state.turns import TurnActions
from chat_app.views.panel.preview import FIRST_ROWS

MARKUP_LABELS = {
    "copy": "Copy",
    "copied": "Copied",
    "copyFailed": "Copy failed",
    "copyCode": "Copy code",
    "copyTable": "Copy table",
    "code": "Download code",
    "csv": "Download as CSV",
    "markdown": "Download as Markdown",
    "enlarge": "Show the table full screen",
    "done": "Done",
    "notDone": "Not done",
    "diagram": "Diagram",
    "diagramFailed": "This diagram could not be drawn.",
    "diagramTooLarge": "This diagram is too large to draw.",
}


class Markup(rx.Component):
    library, tag = module("markup.jsx"), "Markup"
    lib_dependencies = ["mermaid@13.0.0"]
    blocks: rx.Var[Any]
    labels: rx.Var[Any]
    on_use_block: rx.EventHandler[passthrough_event_spec(int, str, str)]


class EnlargedTable(rx.Component):
    library, tag = module("markup.jsx"), "EnlargedTable"
    source: rx.Var[Any]
    words: rx.Var[Any]


def markup(blocks: object, **props: object) -> rx.Component:
    return Markup.create(blocks=blocks, labels={name: t(words) for name, words in MARKUP_LABELS.items()}, **props)


def with_block_actions(blocks: object, row_key: object, **props: object) -> rx.Component:
    """`row_key` tells the server which text the blocks are of."""
    return markup(
        blocks, on_use_block=lambda block, action, label: TurnActions.use_block(row_key, block, action, label), **props
    )


def enlarged_table() -> rx.Component:
    words = {"title": t("Table"), "close": t("Close"), "cut": t(FIRST_ROWS)}
    return EnlargedTable.create(source=address(Blocks, "enlarged"), words=words)


@rx.memo
def text_view(row: ObjectVar[TextRow]) -> rx.Component:
    start = rx.cond(row.key.endswith(":0"), "md-start", "")
    return with_block_actions(row.blocks, row.key, class_name=f"{start} {rx.cond(row.quiet, 'quiet', '')}")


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
        rx.el.summary(t("Sources ({count})", count=row.links.length()), icon("chevron")),
        rx.el.ol(rx.foreach(row.links, _source)),
        class_name="sources",
    )


def _source(link: ObjectVar[Link]) -> rx.Component:
    times = when(link.count != 1, rx.el.span(t("Cited {count} times", count=link.count)))
    title = rx.cond(link.url, outside_link(link.title, href=link.url), rx.el.span(link.title))
    return rx.el.li(title, " ", rx.el.span(when(link.host, rx.el.span(link.host)), times, class_name="facts"))
