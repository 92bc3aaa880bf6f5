"""The agent's plan, above the composer."""

import reflex as rx
from reflex.vars import ObjectVar

from chat_app.components.parts import icon, when, word_for
from chat_app.components.text import t
from chat_app.state.chat import Chat, TodoItem

TODO_WORDS = {"pending": "To do", "in_progress": "In progress", "completed": "Done"}


def todos() -> rx.Component:
    return when(
        Chat.todos.length() > 0,
        rx.el.details(
            rx.el.summary(
                icon("list"),
                rx.el.span(t("To-dos {done}/{count}", done=Chat.todos_done, count=Chat.todos.length())),
                rx.el.span(Chat.todo_now, class_name="todo-now"),
                icon("chevron"),
            ),
            rx.el.ul(rx.foreach(Chat.todos, _item), tab_index=0),
            class_name="todos",
        ),
    )


def _item(todo: ObjectVar[TodoItem]) -> rx.Component:
    mark = rx.el.span(class_name=f"icon todo-{todo.status}", role="img", aria_label=word_for(todo.status, TODO_WORDS))
    return rx.el.li(mark, todo.text, data_status=todo.status)
