"""A question from the agent."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.messages import markup
from chat_app.components.parts import when
from chat_app.render.rows import QuestionRow


@rx.memo
def question_view(row: ObjectVar[QuestionRow]) -> rx.Component:
    return rx.el.div(
        markup(row.blocks, class_name="md-start"),
        rx.el.ul(rx.foreach(row.choices, lambda choice: rx.el.li(choice.label))),
        when(row.answer, rx.el.p(row.answer)),
        class_name="card question",
    )
