"""The user's message, exactly as typed, and the form that edits it."""

import reflex as rx
from reflex.vars import ObjectVar, StringVar

from chat_app.components.controls import WhenShown, ask_form, copy_button, opener
from chat_app.components.files import attachments
from chat_app.components.parts import icon_button, supported, when
from chat_app.components.text import t
from chat_app.render.rows import UserRow
from chat_app.state.chat import Chat
from chat_app.state.commands import Commands
from chat_app.state.turns import TurnActions


@rx.memo
def user_view(row: ObjectVar[UserRow]) -> rx.Component:
    edit = icon_button("pencil", "Edit message", data_opens="edit", data_command="edit")
    message = rx.el.div(
        rx.el.div(
            rx.cond(row.text.startswith("/"), _with_skill(text=row.text), row.text), dir="auto", class_name="bubble"
        ),
        rx.el.div(
            copy_button("Copy message", text=row.text),
            when(row.editable, edit),
            class_name="prompt-actions",
        ),
        class_name="prompt-line",
    )
    editor = ask_form(
        rx.el.textarea(name="text", aria_label=t("Your message"), rows=2, dir="auto"),
        action="Save and run",
        initial=row.text,
        on_ask=lambda ticket, text: TurnActions.edit(row.key, ticket, text),
    )
    prompt = opener(message, "prompt", keeps=("edit", f"{Chat.thread}/{row.key}"), edit=editor)
    return rx.fragment(attachments(row.files), when(row.text, prompt))


@rx.memo
def _with_skill(text: StringVar[str]) -> rx.Component:
    word = text.split("\n")[0].split(" ")[0]
    chip = rx.fragment(rx.el.span(word, class_name="skill"), text[word.length() :])
    return rx.fragment(
        rx.cond(Commands.skills.contains(word[1:], "name"), chip, text),
        when(supported("skills") & (Commands.skills.length() == 0), WhenShown.create(on_shown=Commands.load)),
    )
