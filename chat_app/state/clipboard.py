"""Text that only the server holds whole, on its way to the user's clipboard."""

import reflex as rx


class Clipboard(rx.State):
    text: rx.Field[str] = rx.field("")


async def copy(state: rx.State, text: str) -> None:
    # Emptied at once, or a reconnect would copy it again.
    for value in (text, ""):
        async with state:
            (await state.get_state(Clipboard)).text = value
