"""Deleting a thread at its user's wish: on the backend, and then all that we keep of it."""

import asyncio
from contextlib import suppress

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError, Conflict, NotFound, Unavailable
from chat_app.runs.hub import Hub
from chat_app.storage.database import DatabaseError
from chat_app.threads import existence
from chat_app.threads.dispatch import Dispatcher
from chat_app.threads.erasure import erase

# A stopped run holds its thread until it has wound down.
ATTEMPTS, PAUSE_SECONDS = 20, 0.25
SECOND_PASS_SECONDS = 10
CLOSE_SECONDS = 3
STILL_STOPPING = "The agent has not stopped yet, so the chat was not deleted. Try again in a moment."


class Remover:
    def __init__(self, hub: Hub, dispatcher: Dispatcher) -> None:
        self._hub = hub
        self._dispatcher = dispatcher
        self._second_passes: set[asyncio.Task[None]] = set()
        self._closing = asyncio.Event()

    async def delete(self, backend: Backend, thread_id: str) -> None:
        user_id = None
        try:
            await self._stop_and_delete(backend, thread_id)
        except (NotFound, Unavailable):
            # This request or an earlier one may have worked, and lost its reply.
            if not await _is_gone(backend, thread_id):
                raise
            user_id = backend.user.id  # someone else's thread gets a 404 too
        await erase(self._hub, thread_id, user_id)
        task = asyncio.create_task(self._second_pass(backend, thread_id, user_id))
        self._second_passes.add(task)
        task.add_done_callback(self._second_passes.discard)

    async def close(self) -> None:
        self._closing.set()
        if self._second_passes:
            await asyncio.wait(self._second_passes, timeout=CLOSE_SECONDS)

    async def _stop_and_delete(self, backend: Backend, thread_id: str) -> None:
        await self._dispatcher.stop(backend, thread_id)
        for _ in range(ATTEMPTS):
            try:
                await backend.threads.delete(thread_id)
                return
            except Conflict:
                await asyncio.sleep(PAUSE_SECONDS)
        raise Conflict(STILL_STOPPING, 409)

    async def _second_pass(self, backend: Backend, thread_id: str, user_id: str | None) -> None:
        """Another tab that had the thread open may have indexed it again before it learnt of the deletion."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._closing.wait(), SECOND_PASS_SECONDS)
        with suppress(BackendError, DatabaseError):
            if await _is_gone(backend, thread_id):  # a draft can begin a new thread under the same id
                await erase(self._hub, thread_id, user_id)


async def _is_gone(backend: Backend, thread_id: str) -> bool:
    """A proxy that answers 404 in the backend's place does so for the list as well, and then this raises."""
    await backend.threads.creation_times(limit=1)
    return await existence.is_missing(backend.threads, thread_id)
