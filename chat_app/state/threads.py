"""What the user can do with a thread."""

from typing import Any

import reflex as rx

from chat_app.backends.errors import BackendError, Conflict
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler
from chat_app.state.open_chat import thread_in_url
from chat_app.state.replies import replying

MAX_TITLE_CHARS = 200


class Threads(rx.State):
    @handler
    async def rename(self, thread_id: str, ticket: str, text: str) -> None:
        async with replying(self, ticket):
            backend, title = await backend_of(self), _checked_title(text)
            try:
                await backend.threads.rename(thread_id, title)
            except Conflict as error:
                raise Conflict("A chat cannot be renamed while the agent is working in it.", 409) from error
            get_services().listings.of(backend.user.id).edit(thread_id, title=title)
            get_services().open_threads.refresh_soon(backend.user.id, thread_id)

    @handler
    async def pin(self, thread_id: str, pinned: bool) -> None:
        backend = await backend_of(self)
        await backend.threads.pin(thread_id, pinned)
        get_services().listings.of(backend.user.id).edit(thread_id, pinned=pinned)

    @handler
    async def delete(self, thread_id: str, ticket: str) -> Any:
        async with replying(self, ticket):
            services, backend = get_services(), await backend_of(self)
            await services.remover.delete(backend, thread_id)
            services.listings.of(backend.user.id).remove(thread_id)
            async with self:
                is_open = thread_in_url(self) == thread_id
            return rx.redirect("/", replace=True) if is_open else None


def _checked_title(text: str) -> str:
    title = " ".join(text.encode(errors="replace").decode().split())
    if not title:
        raise BackendError("The name is empty.")
    if len(title) > MAX_TITLE_CHARS:
        raise BackendError("A name can have 200 characters at most.")
    return title
