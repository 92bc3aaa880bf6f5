"""The steps of a processing group."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.panel import preview_button
from chat_app.components.parts import icon, outside_link, spent_tokens, status_mark, when
from chat_app.components.text import t
from chat_app.render.rows import Detail, FileLink, Link, Step, StepRow
from chat_app.state.live import Live


@rx.memo
def step_line(step: ObjectVar[Step]) -> rx.Component:
    return rx.el.div(
        rx.el.button(
            icon(step.icon),
            rx.el.span(t(step.label), class_name="step-label"),
            rx.el.span(step.target, class_name="step-target"),
            when(step.edited, rx.el.span(t("Edited"), class_name="badge")),
            when(step.status, status_mark(step.status)),
            when(step.openable, icon("chevron")),
            class_name="step-line",
            aria_expanded=step.open,
            disabled=~step.openable,
            on_click=Live.toggle(step.key),
        ),
        when(step.file, preview_button(step)),
        spent_tokens(step.spent),
        when(step.error & ~step.open, rx.el.p(t(step.error), class_name="step-error")),
        when(
            step.links.length() > 0,
            rx.el.div(rx.foreach(step.links, _link), class_name="step-links"),
        ),
        when(step.screenshot, _screenshot(step.screenshot.to(FileLink))),
        when(step.details.length() > 0, rx.el.dl(rx.foreach(step.details, _detail), class_name="step-details")),
        class_name="step",
        data_status=step.status,
    )


def step_view(row: ObjectVar[StepRow]) -> rx.Component:
    return step_line(step=row.step)


def _screenshot(file: ObjectVar[FileLink]) -> rx.Component:
    picture = rx.el.img(src=file.url, alt=t("What the browser showed"), loading="lazy")
    return when(file.url, outside_link(picture, href=file.url, class_name="step-shot"))


def _link(link: ObjectVar[Link]) -> rx.Component:
    return outside_link(rx.el.span(link.title), rx.el.small(link.host), href=link.url, title=link.title)


def _detail(detail: ObjectVar[Detail]) -> rx.Component:
    return rx.fragment(
        rx.el.dt(t(detail.name)),
        rx.el.dd(rx.el.pre(detail.text, tab_index=0), when(detail.cut, rx.el.small(t("Only the start is shown.")))),
    )
