"""The stream of one run: numbered frames in a bounded window that any number of readers can join."""

import asyncio
import re
import time
from collections import deque
from collections.abc import AsyncIterator
from itertools import islice
from typing import Any

from .wire import encode

HEARTBEAT_SECONDS = 15.0
END = b"event: end\ndata: null\n\n"


class FrameWindow:
    def __init__(self, run_id: str, size: int) -> None:
        self._run_id = run_id
        self._frames: deque[bytes] = deque(maxlen=size)
        self._count = 0
        self._epoch = time.time_ns() // 1_000_000
        self._changed = asyncio.Event()
        self._closed = False

    def publish(self, event: str, data: Any) -> None:
        self._frames.append(
            b"event: %s\ndata: %s\nid: %s\n\n" % (event.encode(), encode(data), self._id(self._count).encode())
        )
        self._count += 1
        self._wake_readers()

    def close(self) -> None:
        self._closed = True
        self._wake_readers()

    async def read(self, last_event_id: str | None) -> AsyncIterator[bytes]:
        """The frames after that id or, if it is not one of this run's, all that are kept."""
        known = re.fullmatch(rf"{self._epoch}-(\d{{1,18}})", last_event_id or "")
        cursor = int(known[1]) + 1 if known and int(known[1]) < self._count else self._earliest
        while True:
            if cursor < self._earliest:
                yield self._gap(cursor)
                return
            if cursor < self._count:
                pending = b"".join(islice(self._frames, cursor - self._earliest, None))
                cursor = self._count
                yield pending
            elif self._closed:
                yield END
                return
            else:
                try:
                    async with asyncio.timeout(HEARTBEAT_SECONDS):
                        await self._changed.wait()
                except TimeoutError:
                    yield b": heartbeat\n\n"

    @property
    def _earliest(self) -> int:
        return self._count - len(self._frames)

    def _id(self, number: int) -> str:
        return f"{self._epoch}-{number}"

    def _wake_readers(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _gap(self, cursor: int) -> bytes:
        return b"event: gap\ndata: %s\n\n" % encode(
            {
                "code": "stream_replay_gap",
                "run_id": self._run_id,
                "requested_event_id": self._id(cursor - 1) if cursor else None,
                "earliest_available_event_id": self._id(self._earliest),
                "latest_available_event_id": self._id(self._count - 1),
                "recovery": "reload_durable_state",
            }
        )
