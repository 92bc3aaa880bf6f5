"""Deleting a thread, which the backend refuses while a run is going."""

import asyncio

from chat_app.bridge.backend import Backend
from chat_app.bridge.errors import Conflict, NotFound
from chat_app.runs import unsent
from chat_app.runs.dispatch import Dispatcher
from chat_app.runs.hub import Hub

# A stopped run holds its thread until it has wound down.
ATTEMPTS, PAUSE_SECONDS = 20, 0.25
STILL_STOPPING = "The agent has not stopped yet, so the chat was not deleted. Try again in a moment."


async def stop_and_delete(hub: Hub, dispatcher: Dispatcher, backend: Backend, thread_id: str) -> None:
    try:
        await dispatcher.stop(backend, thread_id)
        for _ in range(ATTEMPTS):
            try:
                await hub.delete_thread(backend, thread_id)
                await unsent.forget_thread(hub.log.database, thread_id)
                return
            except Conflict:
                await asyncio.sleep(PAUSE_SECONDS)
    except NotFound:
        return  # deleted elsewhere
    raise Conflict(STILL_STOPPING, 409)
