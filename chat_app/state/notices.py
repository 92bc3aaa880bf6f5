"""A passing message to the user."""

import reflex as rx


class Notice(rx.State):
    text: rx.Field[str] = rx.field("")
    number: rx.Field[int] = rx.field(0)  # so that the same text shows again


async def notify(state: rx.State, text: str) -> None:
    async with state:
        notice = await state.get_state(Notice)
        notice.text, notice.number = text, notice.number + 1
