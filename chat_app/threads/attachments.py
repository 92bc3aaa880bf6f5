"""Attached files. One that no message uses is deleted in time, and one that a message uses is kept."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from weakref import WeakValueDictionary

import sqlalchemy as sa

from chat_app.backends.base import ID_PATTERN, Backend
from chat_app.backends.errors import BackendError, NotFound
from chat_app.backends.parts import required
from chat_app.fold.messages import Attachment, Prompt
from chat_app.runs.hub import Hub
from chat_app.storage.database import DatabaseError
from chat_app.storage.schema import unsent_files
from chat_app.threads import uploads
from chat_app.threads.erasure import erase
from chat_app.threads.queue_store import queued_prompts
from chat_app.threads.whole import load_whole

UNSENT_SECONDS = 86400
GIVE_UP_SECONDS = 7 * 86400  # on a file whose thread cannot be found
LOCK_RETRY_SECONDS = 0.05


class Attachments:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._database = hub.log.database
        self._reservations = uploads.Reservations()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def upload(
        self, backend: Backend, thread_id: str, file: Attachment, chunks: AsyncIterator[bytes], in_new_chat: bool
    ) -> Attachment:
        """Works without the database too. A file that it does not list is never deleted."""
        (await uploads.limits(backend)).check([file])
        async with AsyncExitStack() as reservation:
            async with self._locked(thread_id):
                if in_new_chat and backend.user.owns_threads:  # the thread carries the mark of its owner
                    await backend.threads.create(thread_id, uploads.free_name(file.name, ()))
                name = await reservation.enter_async_context(self._reservations.name(backend, thread_id, file.name))
                is_listed = await self._add(backend, thread_id, name, in_new_chat)
            try:
                stored = await required(backend.uploads).store(thread_id, Attachment(name, file.size), chunks)
            except Exception:
                with suppress(BackendError, DatabaseError):
                    await self.remove(backend, thread_id, name)
                raise
        with suppress(DatabaseError):
            if is_listed and name not in await self._unsent(backend, thread_id):  # the chat was deleted meanwhile
                await uploads.remove(backend.unchecked(), thread_id, stored.name)
                raise NotFound("There is no such chat.", 404)
            if stored.name != name and await self._add(backend, thread_id, stored.name, in_new_chat):
                await self._forget(backend, thread_id, [name])
        return stored

    async def remove(self, backend: Backend, thread_id: str, *names: str) -> None:
        """Deletes a draft's files. DeerFlow cannot do that before the thread exists, and then this raises NotFound."""
        async with self._locked(thread_id):
            await backend.threads.check_owner(thread_id)
            unsent = await self._unsent(backend, thread_id)
            was_all_of_a_new_chat = unsent and all(new and name in names for name, new in unsent.items())
            if not (was_all_of_a_new_chat and await self._delete_if_empty(backend, thread_id)):
                await self._delete_unused(backend, thread_id, names)

    @asynccontextmanager
    async def sending(
        self, backend: Backend, thread_id: str, files: Sequence[Attachment], removed: Collection[str]
    ) -> AsyncIterator[Callable[[], Awaitable[None]]]:
        """Around the sending of a message. Call what it yields once the thread exists, to delete the `removed`."""
        names = {file.name for file in files}

        async def delete_removed() -> None:
            for name in set(removed) - names:
                with suppress(NotFound, DatabaseError):
                    await self._delete_unused(backend, thread_id, [name])

        async with self._locked(thread_id) if files or removed else nullcontext():
            if files:
                (await uploads.limits(backend)).check(files)
                await uploads.check_stored(backend, thread_id, files)
            yield delete_removed
            if files:
                with suppress(DatabaseError):  # a queued message may yet be removed
                    await self._forget(backend, thread_id, names - await self._queued(thread_id))

    async def expire(self, backend: Backend) -> None:
        now = time.time()
        query = unsent_files.select().where(
            unsent_files.c.user_id == backend.user.id, unsent_files.c.at < now - UNSENT_SECONDS
        )
        by_thread: dict[str, list[sa.Row]] = {}
        for row in await self._database.run(lambda db: db.execute(query).all()):
            by_thread.setdefault(row.thread_id, []).append(row)
        for thread_id, rows in by_thread.items():
            try:
                await self.remove(backend, thread_id, *(row.name for row in rows))
            except BackendError as error:
                if isinstance(error, NotFound):
                    await self._forget(backend, thread_id, [row.name for row in rows if row.at < now - GIVE_UP_SECONDS])

    @asynccontextmanager
    async def _locked(self, thread_id: str) -> AsyncIterator[None]:
        """Locks the thread's files on all replicas, so that no file is deleted while a message takes it."""
        if not ID_PATTERN.fullmatch(thread_id):
            raise NotFound("There is no such chat.", 404)
        claims, key = self._hub.context.claims, f"files of {thread_id}"
        async with self._locks.setdefault(thread_id, asyncio.Lock()):
            try:
                while not await claims.take(key):  # noqa: ASYNC110
                    await asyncio.sleep(LOCK_RETRY_SECONDS)
                yield
            finally:
                await claims.release(key)

    async def _delete_unused(self, backend: Backend, thread_id: str, names: Collection[str]) -> None:
        unsent = await self._unsent(backend, thread_id)
        # The queue is read before the thread: a message leaves it only once its run has begun.
        if not (due := unsent.keys() & set(names) - await self._queued(thread_id)):
            return
        try:
            used, has_thread = await self._used(backend, thread_id), True
        except NotFound:
            if not all(unsent[name] for name in due):
                raise
            used, has_thread = set(), False
        for name in due:
            if name not in used:
                with suppress(NotFound) if has_thread else nullcontext():
                    await uploads.remove(backend, thread_id, name)
            await self._forget(backend, thread_id, [name])

    async def _delete_if_empty(self, backend: Backend, thread_id: str) -> bool:
        with suppress(NotFound):
            if await backend.threads.runs(thread_id):
                return False
        await backend.threads.create(thread_id, "")  # DeerFlow deletes files only with a thread
        if (await load_whole(self._hub, backend, thread_id)).turns:
            return False
        await backend.threads.delete(thread_id)
        await erase(self._hub, thread_id, backend.user.id)
        return True

    async def _used(self, backend: Backend, thread_id: str) -> set[str]:
        """A run lists its prompt before the backend has stored that."""
        prompts = [record.prompt for record in await backend.threads.runs(thread_id)]
        turns = (await load_whole(self._hub, backend, thread_id)).turns
        return _names_in([*prompts, *(message for turn in turns for message in turn.messages.values())])

    async def _queued(self, thread_id: str) -> set[str]:
        return _names_in(await queued_prompts(self._database, thread_id))

    async def _unsent(self, backend: Backend, thread_id: str) -> dict[str, bool]:
        """Whether each was attached in a new chat, by name."""
        query = unsent_files.select().where(_of(backend, thread_id))
        return await self._database.run(lambda db: {row.name: row.in_new_chat for row in db.execute(query)})

    async def _add(self, backend: Backend, thread_id: str, name: str, in_new_chat: bool) -> bool:
        row = {"user_id": backend.user.id, "thread_id": thread_id, "name": name, "in_new_chat": in_new_chat}
        with suppress(DatabaseError):
            await self._forget(backend, thread_id, [name])
            await self._database.run(lambda db: db.execute(unsent_files.insert(), row | {"at": time.time()}))
            return True
        return False

    async def _forget(self, backend: Backend, thread_id: str, names: Collection[str]) -> None:
        rows = unsent_files.delete().where(_of(backend, thread_id), unsent_files.c.name.in_(names))
        await self._database.run(lambda db: db.execute(rows))


def _of(backend: Backend, thread_id: str) -> sa.ColumnElement[bool]:
    return (unsent_files.c.user_id == backend.user.id) & (unsent_files.c.thread_id == thread_id)


def _names_in(messages: Sequence[object]) -> set[str]:
    return {file.name for each in messages if isinstance(each, Prompt) for file in each.files}
