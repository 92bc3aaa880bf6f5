"""The user's message, exactly as typed."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.files import attachments
from chat_app.components.parts import when
from chat_app.render.rows import UserRow


@rx.memo
def user_view(row: ObjectVar[UserRow]) -> rx.Component:
    return rx.fragment(attachments(row.files), when(row.text, rx.el.div(row.text, class_name="bubble")))
