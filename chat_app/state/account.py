"""What the page knows of who is signed in."""

import reflex as rx

from chat_app.state.access import login_of
from chat_app.state.changes import assign
from chat_app.views.transcript import TranscriptView


class Account(rx.State):
    name: rx.Field[str] = rx.field("")
    can_sign_out: rx.Field[bool] = rx.field(False)
    has_password: rx.Field[bool] = rx.field(False)


async def show_account(state: rx.State, _: TranscriptView) -> None:
    login = await login_of(state)
    if login.name:
        async with state:
            account = await state.get_state(Account)
            assign(account, name=login.name, can_sign_out=login.stored, has_password=login.has_password)
