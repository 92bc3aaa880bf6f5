"""Messages sent while the agent works. Each goes once the run before it has succeeded, watched or not."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from msgspec import structs

from chat_app.backends.base import Backend, RunRequest
from chat_app.backends.errors import BackendError, Conflict, SignedOut, Unavailable
from chat_app.runs.hub import Hub
from chat_app.storage.database import DatabaseError
from chat_app.threads.dispatch import Dispatcher
from chat_app.threads.model import ThreadModel
from chat_app.threads.queue_store import FollowUp, QueueStore, threads_with_follow_ups

MAX_QUEUED = 20
RETRY_SECONDS = 1
STOPPING_SECONDS = 5
FULL = "The queue is full. Wait for the agent, or remove a queued message."
GONE = "That message is no longer in the queue."

logger = logging.getLogger(__name__)


@dataclass
class ThreadQueue:
    """One user's queue for one thread. Each method takes the caller's own way to the backend."""

    hub: Hub
    dispatcher: Dispatcher
    store: QueueStore
    working: set[asyncio.Task[None]]  # keeps the queue alive while it works
    listeners: set[Callable[[], None]] = field(default_factory=set)
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _waker: Backend | None = None
    _task: asyncio.Task[None] | None = None

    async def submit(self, backend: Backend, item: FollowUp, paused: bool = False) -> bool:
        """Run the message now, or queue it and return False. Submitting it again changes nothing."""
        async with self._turn:
            queued: list[FollowUp] = []
            if not self.hub.log.trouble:  # chat goes on without the database
                with suppress(DatabaseError):
                    queued = await self.store.follow_ups()
            if any(each.prompt.id == item.prompt.id for each in queued):
                return False
            if not await self._must_wait(backend, item, queued, paused):
                with suppress(Conflict):  # another client made the thread busy
                    await self._send(backend, item)
                    if queued:
                        self.wake(backend)
                    return True
            if len(queued) >= MAX_QUEUED:
                raise BackendError(FULL)
            await self.store.add(item)
        self._changed(backend)
        return False

    async def edit(self, backend: Backend, message_id: str, editing: bool, text: str | None = None) -> None:
        """A message that is being edited stays, and so do those behind it."""
        async with self._turn:
            item = await self._find(message_id)
            prompt = item.prompt if text is None else structs.replace(item.prompt, text=text)
            if not prompt.text.strip() and not prompt.files:
                raise BackendError("The message is empty.")
            await self.store.update(replace(item, prompt=prompt, editing=editing))
        self._changed(backend)

    async def remove(self, backend: Backend, message_id: str) -> None:
        async with self._turn:
            await self._find(message_id)
            await self.store.remove(message_id)
        self._changed(backend)

    async def send_now(self, backend: Backend, message_id: str) -> None:
        async with self._turn:
            await self._send(backend, await self._find(message_id))
            await self.store.remove(message_id)
        self._changed(backend)

    def wake(self, backend: Backend) -> None:
        """Send whatever may go, now or when the run in progress ends."""
        self._waker = backend
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._work())
            self.working.add(self._task)
            self._task.add_done_callback(self.working.discard)

    def _changed(self, backend: Backend) -> None:
        for listener in self.listeners:
            listener()
        self.wake(backend)

    async def _find(self, message_id: str) -> FollowUp:
        for item in await self.store.follow_ups():
            if item.prompt.id == message_id:
                return item
        raise BackendError(GONE)

    async def _must_wait(self, backend: Backend, item: FollowUp, queued: list[FollowUp], paused: bool) -> bool:
        runs = self.hub.runs_of(self.store.thread_id)
        if stopping := [run.task for run in runs if run.follower.turn.status == "stopping"]:
            await asyncio.wait(stopping, timeout=STOPPING_SECONDS)  # what is said right after Stop is meant for now
        if not runs and not queued and not paused:
            return False
        records = await backend.threads.runs(self.store.thread_id)
        if any(record.prompt and record.prompt.id == item.prompt.id for record in records):
            return False
        if paused or any(record.status == "active" for record in records):
            return True
        return bool(queued) and not queued[0].held and await self._status(backend) in ("succeeded", "running")

    async def _send(self, backend: Backend, item: FollowUp) -> None:
        async def prepare() -> RunRequest:
            return RunRequest(structs.replace(item.prompt, at=time.time()), item.choices)

        await self.dispatcher.send(backend, self.store.thread_id, item.prompt.id, prepare)

    async def _status(self, backend: Backend) -> str:
        """Of the last turn, as a page that opened the thread now would show it."""
        thread_model = ThreadModel(self.hub, lambda: asyncio.sleep(0, backend), self.store.thread_id)
        await thread_model.refresh()
        if self.hub.runs_of(self.store.thread_id) or (thread_model.turns and thread_model.turns[-1].active):
            return "running"
        return thread_model.turns[-1].status if thread_model.turns else "succeeded"

    async def _work(self) -> None:
        while backend := self._waker:
            self._waker = None
            try:
                await self._advance(backend)
            except (Conflict, Unavailable, DatabaseError):
                await asyncio.sleep(RETRY_SECONDS)
                self._waker = self._waker or backend
            except BackendError as error:
                logger.info("A queue waits for its user (HTTP %s)", error.status)

    async def _advance(self, backend: Backend) -> None:
        if not await self.store.follow_ups():
            return
        if tasks := [run.task for run in self.hub.runs_of(self.store.thread_id)]:
            await asyncio.wait(tasks)
            if any(task.cancelled() for task in tasks):  # the server is stopping, or the thread was deleted
                self._waker = None
                return
        backend = self._waker or backend
        async with self._turn:
            queued = await self.store.follow_ups()
            if not queued or queued[0].held:
                return
            status = await self._status(backend)
            if status == "running":
                raise Conflict("The thread is busy.")
            if status != "succeeded":
                return
            try:
                await self._send(backend, queued[0])
                await self.store.remove(queued[0].prompt.id)
            except (Conflict, SignedOut):
                raise
            except BackendError as error:
                # The backend was not reached. Sending again is safe even if it was, since the id does not change.
                if isinstance(error, Unavailable) and error.status != 500:
                    raise
                await self.store.update(replace(queued[0], problem=str(error)))
        self._changed(backend)


class Queues:
    def __init__(self, hub: Hub, dispatcher: Dispatcher) -> None:
        self._hub = hub
        self._dispatcher = dispatcher
        self._queues: WeakValueDictionary[tuple[str, str], ThreadQueue] = WeakValueDictionary()
        self.working: set[asyncio.Task[None]] = set()
        self._resumed: set[str] = set()

    def of(self, user_id: str, thread_id: str) -> ThreadQueue:
        store = QueueStore(self._hub.log.database, user_id, thread_id)
        return self._queues.setdefault(
            (user_id, thread_id), ThreadQueue(self._hub, self._dispatcher, store, self.working)
        )

    async def resume(self, backend: Backend) -> None:
        """After a restart a queue needs its user's credentials, so it goes on at their first visit."""
        user_id = backend.user.id
        if user_id not in self._resumed:
            for thread_id in await threads_with_follow_ups(self._hub.log.database, user_id):
                self.of(user_id, thread_id).wake(backend)
            self._resumed.add(user_id)
