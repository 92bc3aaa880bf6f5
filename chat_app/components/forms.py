"""Forms that keep what was typed into them."""

from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec

from chat_app.components.js import module
from chat_app.components.text import t
from chat_app.state.chat import Chat
from chat_app.state.options import Options


class KeptForm(rx.Component):
    """`on_send` gets a ticket and the values of each field by name."""

    library, tag = module("forms.jsx"), "KeptForm"
    thread: rx.Var[str]
    name: rx.Var[str]
    replies: rx.Var[Any]
    silence: rx.Var[str]
    on_send: rx.EventHandler[passthrough_event_spec(str, dict[str, list[str]])]


class AnswerForm(rx.Component):
    library, tag = module("forms.jsx"), "AnswerForm"
    thread: rx.Var[str]
    question: rx.Var[str]
    limit: rx.Var[int]
    words: rx.Var[Any]


class Refusal(rx.Component):
    library, tag = module("forms.jsx"), "Refusal"
    thread: rx.Var[str]
    question: rx.Var[str]
    open: rx.Var[bool]
    caption: rx.Var[str]


def answer_form(question_id: rx.Var[str], *fields: rx.Component) -> rx.Component:
    """Its entries reach `runs.answers.answer` through the outbox. A submit button with a name sends only itself."""
    words = {
        "label": t("Your answer"),
        "sending": t("Sending…"),
        "tooLong": t(
            "This answer is over the limit of {limit} KB. Shorten it.", limit=Options.max_message_bytes // 1000
        ),
    }
    return AnswerForm.create(
        *fields, thread=Chat.thread, question=question_id, limit=Options.max_message_bytes, words=words
    )


def refusal(question_id: rx.Var[str], is_open: rx.Var[bool]) -> rx.Component:
    return Refusal.create(thread=Chat.thread, question=question_id, open=is_open, caption=t("Your attempt in this tab"))
