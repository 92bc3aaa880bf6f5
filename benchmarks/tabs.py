"""A tab without a browser: it speaks Reflex's socket protocol, so that hundreds cost the machine little."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from websockets.asyncio.client import ClientConnection, connect

from chat_app.views.feed import CONFIRM_EVERY
from tests.support import packets
from tests.support.conversation import new_id
from tests.support.packets import ROOT
from tests.support.servers import Threadfold

LIVE = f"{ROOT}.chat_app___state___live____live"
OUTBOX = f"{ROOT}.chat_app___state___outbox____outbox"
CHAT = f"{ROOT}.chat_app___state___chat____chat"


class Tab:
    def __init__(self, socket: ClientConnection, thread_id: str) -> None:
        self.thread_id = thread_id
        self.on_patch: Callable[[list[Any]], None] = lambda _: None
        self.confirms = True
        self.patches = 0
        self._socket = socket
        self._chat: dict[str, Any] = {}
        self._changed = asyncio.Condition()

    async def emit(self, name: str, **payload: Any) -> None:
        await self._socket.send(packets.calling(f"/chat/{self.thread_id}", name, payload))

    async def send(self, text: str) -> None:
        await self.emit(f"{OUTBOX}.deliver", item={"id": new_id(), "text": text, "thread": self.thread_id})

    async def until(self, name: str, value: str) -> None:
        async with self._changed:
            await self._changed.wait_for(lambda: self._chat.get(f"{name}_rx_state_") == value)

    async def read(self) -> None:
        async for frame in self._socket:
            if frame == packets.PING:
                await self._socket.send(packets.PONG)
            elif str(frame).startswith("42"):
                await self._take(json.loads(frame[len("42/_event,") :])[1].get("delta") or {})

    async def _take(self, delta: dict[str, Any]) -> None:
        if patch := delta.get(LIVE, {}).get("patch_rx_state_"):
            self.patches += 1
            self.on_patch(patch)
            if self.confirms and patch[0] % CONFIRM_EVERY == 0:
                await self.emit(f"{LIVE}.confirm", seq=patch[0])
        if CHAT in delta:
            async with self._changed:
                self._chat |= delta[CHAT]
                self._changed.notify_all()


@asynccontextmanager
async def open_tab(server: Threadfold, thread_id: str) -> AsyncIterator[Tab]:
    address = packets.socket_address(server.port, new_id())
    async with connect(address, origin=server.url, max_size=None, ping_interval=None, proxy=None) as socket:
        tab = Tab(socket, thread_id)
        await socket.recv()
        await socket.send(packets.opening(f"/chat/{thread_id}"))
        reading = asyncio.create_task(tab.read())
        try:
            await tab.until("phase", "ready")
            yield tab
        finally:
            reading.cancel()
