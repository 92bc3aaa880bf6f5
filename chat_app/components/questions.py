"""A question from the agent, and the ways to answer it."""

from typing import Any, Literal

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.forms import answer_form, refusal
from chat_app.components.messages import markup
from chat_app.components.parts import icon, when
from chat_app.components.text import t
from chat_app.render.rows import Choice, FormField, QuestionRow


@rx.memo
def question_view(row: ObjectVar[QuestionRow]) -> rx.Component:
    answer = rx.el.div(rx.el.p(t("Your answer"), class_name="caption"), rx.el.p(row.answer), class_name="answer")
    choices = rx.el.ul(rx.foreach(row.choices, lambda choice: rx.el.li(choice.label)))
    return rx.el.div(
        rx.el.p(icon("question"), rx.cond(row.answerable, t("Waiting for you"), t("Question")), class_name="caption"),
        markup(row.blocks, class_name="md-start"),
        rx.cond(row.answerable, _form(row), rx.cond(row.answer, answer, choices)),
        refusal(row.id, row.answerable),
        class_name="card question",
        data_open=row.answerable,
    )


def _form(row: ObjectVar[QuestionRow]) -> rx.Component:
    def choice(each: ObjectVar[Choice]) -> rx.Component:
        return rx.el.button(each.label, name="choice", value=each.id, form_no_validate=True, class_name="button choice")

    prompt = rx.cond(row.choices.length() > 0, t("Or write your own answer"), t("Write your answer"))
    own_words = rx.el.textarea(
        name="text",
        rows=1,
        required=True,
        placeholder=prompt,
        aria_label=prompt,
        class_name="field",
        data_enter_sends="",
    )
    submit = rx.el.button(t("Send answer"), class_name="button primary")
    return answer_form(
        row.id,
        rx.foreach(row.choices, choice),
        rx.foreach(row.fields, _field),
        when(row.takes_text | (row.fields.length() > 0), rx.el.div(when(row.takes_text, own_words), submit)),
    )


def _field(field: ObjectVar[FormField]) -> Any:
    name = f"field:{field.name}"
    words = rx.el.span(field.label, when(field.required, rx.el.span(" *", aria_hidden="true", class_name="required")))
    own_words = t("Or write your own answer")
    props = {"name": name, "required": field.required, "class_name": "field"}
    select = rx.el.select(
        rx.el.option(t("Choose…"), value=""),
        rx.foreach(field.choices, lambda choice: rx.el.option(choice.label, value=choice.id)),
        **props,
    )
    control = rx.match(
        field.kind,
        ("textarea", rx.el.textarea(**props)),
        ("select", select),
        rx.el.input(type=field.kind, step="any", **props),
    )
    return rx.match(
        field.kind,
        ("checkbox", _tick(words, name=name, required=field.required)),
        (
            "multi_select",
            rx.el.fieldset(
                rx.el.legend(words),
                rx.foreach(
                    field.choices, lambda choice: _tick(choice.label, name=name, custom_attrs={"value": choice.id})
                ),
                data_required=field.required,
            ),
        ),
        (
            "select_or_text",
            rx.el.fieldset(
                rx.el.legend(words),
                rx.foreach(
                    field.choices,
                    lambda choice: _tick(choice.label, "radio", name=name, custom_attrs={"value": choice.id}),
                ),
                rx.el.input(type="text", name=name, placeholder=own_words, aria_label=own_words, class_name="field"),
            ),
        ),
        rx.el.label(words, control),
    )


def _tick(words: Any, kind: Literal["checkbox", "radio"] = "checkbox", **props: Any) -> rx.Component:
    return rx.el.label(rx.el.input(type=kind, **props), words, class_name="tick")
