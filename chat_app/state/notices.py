"""A passing message to the user."""

import reflex as rx


class Notice(rx.State):
    text: rx.Field[str] = rx.field("")
    is_warning: rx.Field[bool] = rx.field(True)
    number: rx.Field[int] = rx.field(0)  # so that the same text shows again


async def notify(state: rx.State, text: str, is_warning: bool = True) -> None:
    async with state:
        notice = await state.get_state(Notice)
        notice.text, notice.is_warning, notice.number = text, is_warning, notice.number + 1
