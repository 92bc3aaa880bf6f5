"""What a run that was interrupted asks for. The form is the browser's own: CSS shows the box of the chosen decision."""

from typing import Any

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.forms import answer_form, refusal
from chat_app.components.messages import markup
from chat_app.components.parts import icon, when, word_for
from chat_app.components.text import t
from chat_app.fold.decisions import CONTINUE, REPLY
from chat_app.render.rows import Detail
from chat_app.render.transcript.approvals import MADE, ApprovalRow, Ask

OFFERS = {"approve": "Approve", "edit": "Edit", "reject": "Reject", "respond": "Respond"}
OPEN = {
    "approval": "The agent needs your approval",
    "reply": "The agent needs your reply",
    "replies": "The agent needs your reply",
    "continue": "The agent has paused before this step",
}
CLOSED = {"answered": "Answered", "skipped": "Skipped: a new message was sent instead"}
BOXES = {
    "edit": "Arguments as JSON. Each [redacted] that you leave in place keeps its real value.",
    "reject": "Reason for the agent (optional)",
    "respond": "What the agent gets as the tool's result. The tool does not run.",
    REPLY: "Your reply",
}


def _detail(detail: Detail) -> rx.Component:
    return rx.el.div(when(detail.name, rx.el.dt(detail.name)), rx.el.dd(rx.el.pre(detail.text)))


def _box(kind: str, number: rx.Var[int], **props: Any) -> rx.Component:
    field = rx.el.elements.textarea(name=f"{kind}-{number}", class_name="field", rows=2, **props)
    return rx.el.label(rx.el.span(t(BOXES[kind])), field, class_name=f"request-box for-{kind}")


def _choices(ask: ObjectVar[Ask], number: rx.Var[int]) -> rx.Component:
    def choice(kind: rx.Var[str]) -> rx.Component:
        radio = rx.el.input(type="radio", name=f"decision-{number}", value=kind, required=True)
        return rx.el.label(radio, word_for(kind, OFFERS))

    return rx.fragment(
        rx.el.div(
            rx.foreach(ask.offers, choice),
            role="radiogroup",
            aria_label=t("What to do with {tool}", tool=ask.tool),
            class_name="request-choices",
        ),
        when(ask.editable, _box("edit", number, default_value=ask.editable, spell_check=False)),
        _box("reject", number),
        _box("respond", number),
    )


def _reply(number: rx.Var[int]) -> rx.Component:
    return rx.fragment(
        rx.el.input(type="hidden", name=f"decision-{number}", default_value=REPLY),
        _box(REPLY, number),
        rx.el.label(
            rx.el.input(type="checkbox", name=f"json-{number}"), t("Read it as JSON"), class_name="request-json"
        ),
    )


def _ask(ask: ObjectVar[Ask], number: rx.Var[int], is_open: bool) -> rx.Component:
    made = rx.el.p(
        rx.el.strong(word_for(ask.decision, MADE)),
        when(ask.decision_text, rx.el.span(ask.decision_text)),
        class_name="request-made",
        data_decision=ask.decision,
    )
    go_on = rx.el.input(type="hidden", name=f"decision-{number}", default_value=CONTINUE)
    other = rx.cond(ask.offers.contains(CONTINUE), go_on, _reply(number))
    return rx.el.div(
        when(ask.tool, rx.el.p(rx.el.code(ask.tool), rx.el.span(ask.target), class_name="request-tool")),
        when(ask.blocks.length() > 0, markup(ask.blocks, class_name="md-start")),
        when(
            ask.details.length() > 0,
            rx.el.dl(rx.foreach(ask.details, _detail), class_name="request-details", tab_index=0),
        ),
        when(ask.caveat, rx.el.p(t(ask.caveat), class_name="request-caveat")),
        rx.cond(ask.tool, _choices(ask, number), other) if is_open else when(ask.decision, made),
        class_name="request",
    )


@rx.memo
def approval_view(row: ObjectVar[ApprovalRow]) -> rx.Component:
    is_open = row.state == "open"
    title = rx.cond(is_open, word_for(row.awaited, OPEN), word_for(row.state, CLOSED))
    submit = rx.el.div(
        rx.el.p(t("Choose what to do with each request."), class_name="if-undecided"),
        rx.el.button(
            rx.el.span(t("Approve and continue"), class_name="if-approving"),
            rx.el.span(t("Continue"), class_name="unless-approving"),
            type="submit",
            class_name="button primary",
        ),
        class_name="approval-submit",
    )
    form = answer_form(row.id, rx.foreach(row.asks, lambda ask, number: _ask(ask, number, True)), submit)
    return rx.el.div(
        rx.el.p(icon(rx.cond(is_open, "clock", "question")), title, class_name="approval-title"),
        rx.cond(is_open, form, rx.foreach(row.asks, lambda ask, number: _ask(ask, number, False))),
        refusal(row.id, is_open),
        class_name="card approval",
        data_state=row.state,
    )
