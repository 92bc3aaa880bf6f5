"""A subagent's card."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.browser import Elapsed
from chat_app.components.messages import with_block_actions
from chat_app.components.parts import STATUS_WORDS, icon, when, word_for
from chat_app.components.steps import step_line
from chat_app.components.text import quantity, t
from chat_app.render.rows import Step, SubtaskLine, SubtaskRow
from chat_app.render.transcript.cards import RESULT
from chat_app.state.live import Live
from chat_app.state.options import Options


@rx.memo
def subtask_view(row: ObjectVar[SubtaskRow]) -> rx.Component:
    return rx.el.div(
        rx.el.button(
            icon(f"status s-{row.status}"),
            rx.el.span(rx.cond(row.title, row.title, t("Subtask")), class_name="subtask-title"),
            rx.el.span(
                rx.el.span(word_for(row.status, STATUS_WORDS)),
                when(row.model, _model_name(name=row.model)),
                when(row.tokens, rx.el.span(t("{count} tokens", count=quantity(row.tokens)), class_name="tokens")),
                rx.cond(
                    row.started_at,
                    Elapsed.create(since=row.started_at),
                    when(row.duration, rx.el.span(quantity(row.duration))),
                ),
                class_name="facts",
            ),
            icon("chevron"),
            when(
                ~row.open,
                rx.el.span(t(row.current), rx.cond(row.target, f" · {row.target}", ""), class_name="subtask-current"),
            ),
            class_name="subtask-head",
            aria_expanded=row.open,
            on_click=Live.toggle(row.key),
        ),
        when(row.open, _body(row)),
        class_name="card subtask",
        data_status=row.status,
    )


@rx.memo
def _model_name(name: rx.Var[str]) -> rx.Component:
    listed = Options.models.filter(lambda model: model.name == name)
    return rx.el.span(rx.cond(listed.length() > 0, listed[0].label, name))


def _body(row: ObjectVar[SubtaskRow]) -> rx.Component:
    return rx.el.div(
        when(row.prompt, rx.el.p(t("Prompt"), class_name="caption"), rx.el.p(row.prompt, class_name="subtask-text")),
        when(row.lines.length() > 0, rx.el.p(t("Steps"), class_name="caption"), rx.foreach(row.lines, _line)),
        when(
            row.blocks.length() > 0,
            rx.el.p(t("Result"), class_name="caption"),
            with_block_actions(row.blocks, f"{row.key}{RESULT}:0", class_name="md-start"),
        ),
        class_name="subtask-body",
    )


def _line(line: ObjectVar[SubtaskLine]) -> rx.Component:
    return rx.cond(line.text, rx.el.p(line.text, class_name="subtask-text"), step_line(step=line.step.to(Step)))
