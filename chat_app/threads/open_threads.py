"""The threads that are open in a tab. All of a user's tabs on one thread share its model, and so its poll."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from chat_app.backends.base import Backend
from chat_app.backends.errors import SignedOut
from chat_app.background import repeat
from chat_app.runs.hub import Hub
from chat_app.threads.model import RETRY_SECONDS, Connect, ThreadModel


class _OpenThread:
    def __init__(self, hub: Hub, thread_id: str) -> None:
        self.tabs: list[Connect] = []
        self.model = ThreadModel(hub, self._connect, thread_id)
        self.polling = asyncio.create_task(repeat(self.model.keep_current, RETRY_SECONDS))

    async def _connect(self) -> Backend:
        """Through the newest tab whose login still holds."""
        for connect in self.tabs[::-1]:
            with suppress(SignedOut):
                return await connect()
        raise SignedOut("You are not signed in.", 401)


class OpenThreads:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._open: dict[tuple[str, str], _OpenThread] = {}

    @property
    def tab_count(self) -> int:
        return sum(len(thread.tabs) for thread in list(self._open.values()))

    @asynccontextmanager
    async def opened(
        self, user_id: str, thread_id: str, connect: Connect, run_hint: str = ""
    ) -> AsyncIterator[ThreadModel]:
        """The model is kept current until its last tab leaves. The new chat, whose id is empty, has a blank one."""
        if not thread_id:
            yield ThreadModel(self._hub, connect, thread_id)
            return
        key = (user_id, thread_id)
        thread = self._open[key] = self._open.get(key) or _OpenThread(self._hub, thread_id)
        thread.tabs.append(connect)
        thread.model.refresh_soon()
        rejoining = asyncio.create_task(thread.model.rejoin(run_hint)) if run_hint else None
        try:
            yield thread.model
        finally:
            if rejoining:
                rejoining.cancel()
            thread.tabs.remove(connect)
            if not thread.tabs:
                del self._open[key]
                thread.polling.cancel()
                thread.model.forget()  # a tab's state outlives the tab, and would hold on to the thread

    async def current(self, backend: Backend, thread_id: str) -> ThreadModel:
        """The model that the user's tabs show, or else one that is loaded now and not kept current."""
        if (thread := self._open.get((backend.user.id, thread_id))) and thread.model.loaded:
            return thread.model
        model = ThreadModel(self._hub, lambda: asyncio.sleep(0, backend), thread_id)
        await model.refresh()
        return model

    def refresh_soon(self, user_id: str, thread_id: str) -> None:
        if thread := self._open.get((user_id, thread_id)):
            thread.model.refresh_soon()
