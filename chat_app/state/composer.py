"""The composer's Stop."""

import reflex as rx

from chat_app.services import get_services
from chat_app.state.access import backend_of, handler
from chat_app.state.open_chat import thread_in_url


class Composer(rx.State):
    sending_to: rx.Field[str] = rx.field("")

    @handler
    async def stop(self) -> None:
        if thread_id := thread_in_url(self) or self.sending_to:
            await get_services().dispatcher.stop(await backend_of(self), thread_id)
