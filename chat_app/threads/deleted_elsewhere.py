"""Erasing what we keep of threads that another client has deleted.

A 404 proves nothing: it also comes from a proxy, from a backend that was replaced or restarted empty, and for someone
else's thread. So a user's rows go only if the backend, asked as that user, twice leaves the thread out of its list and
answers 404 for it, while it shows that it is the backend which had the thread. It shows that by still listing a
thread that was once listed together with it, or by still listing the thread's runs, as DeerFlow does.
"""

import uuid
from contextlib import suppress

import sqlalchemy as sa
from cachetools import TTLCache

from chat_app.backends.base import Backend
from chat_app.backends.errors import NotFound
from chat_app.fold.turn import Turn
from chat_app.runs.hub import Hub
from chat_app.storage.log import RunKey
from chat_app.storage.schema import listed_threads
from chat_app.threads import existence
from chat_app.threads.erasure import erase, threads_with_content

NEWEST = 200
# A thread that is missing with no proof of a deletion usually stays so, and each costs a request.
ASK_AGAIN_SECONDS = 86400


class DeletedElsewhere:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._database = hub.log.database
        self._suspects: dict[str, set[str]] = {}  # by user: what looked deleted at the last check
        self._with_new_threads: set[str] = set()
        self._asked: TTLCache[tuple[str, str], bool] = TTLCache(100_000, ASK_AGAIN_SECONDS)

    def notice_run(self, connection: sa.Connection, key: RunKey, turn: Turn) -> None:
        """A hook of the log. A new thread may be deleted before the next check, so it is looked for sooner."""
        row = listed_threads.select().where(_of(key.user_id), listed_threads.c.thread_id == key.thread_id)
        if not connection.execute(row).first():
            self._with_new_threads.add(key.user_id)

    async def check(self, backend: Backend) -> None:
        """Erases what looks deleted now and did so at the last check."""
        user_id = backend.user.id
        earlier = self._suspects.pop(user_id, set())
        held = await threads_with_content(self._database, user_id)
        listed = await existence.all_creation_times(backend.threads)
        rows, stores = await self._database.run(lambda db: _record(db, backend, listed))
        suspects: set[str] = set()
        for thread_id in held - listed.keys():
            row = rows.get(thread_id)
            if row and row.address != backend.address:
                continue  # this may be a copy of that backend
            had_it = (row and row.store in stores) or await self._lists_runs(backend, thread_id)
            if had_it and await existence.is_missing(backend.unchecked().threads, thread_id):
                suspects.add(thread_id)
        for thread_id in suspects & earlier:
            await erase(self._hub, thread_id, user_id)
        self._suspects[user_id] = suspects - earlier
        unused = [key for key in rows.keys() - listed.keys() - held if rows[key].address == backend.address]
        await self._database.run(lambda db: _forget(db, user_id, unused))

    async def follow_up(self, backend: Backend) -> None:
        """Between two checks: only what should not wait for the next."""
        if self._suspects.get(backend.user.id):
            await self.check(backend)
        elif backend.user.id in self._with_new_threads:
            self._with_new_threads.discard(backend.user.id)
            listed = await backend.threads.creation_times(NEWEST)
            await self._database.run(lambda db: _record(db, backend, listed))

    async def _lists_runs(self, backend: Backend, thread_id: str) -> bool:
        key = (backend.user.id, thread_id)
        if key not in self._asked:
            with suppress(NotFound):
                if await backend.unchecked().threads.runs(thread_id):
                    return True
            self._asked[key] = True
        return False


def _record(
    connection: sa.Connection, backend: Backend, listed: dict[str, float]
) -> tuple[dict[str, sa.Row], set[str]]:
    """Notes that these threads were listed together. Returns the rows from before, and the stores that are there."""
    user_id, address = backend.user.id, backend.address
    rows = {row.thread_id: row for row in connection.execute(listed_threads.select().where(_of(user_id)))}
    # A thread that was made again under its old id, on an emptied backend, vouches for nothing.
    same = {key: row for key, row in rows.items() if (row.created_at, row.address) == (listed.get(key), address)}
    stores = {row.store for row in same.values()}
    place = {"user_id": user_id, "address": address, "store": min(stores, default=uuid.uuid4().hex)}
    if new := [{**place, "thread_id": key, "created_at": listed[key]} for key in listed.keys() - same.keys()]:
        _forget(connection, user_id, [key for key in listed.keys() - same.keys() if key in rows])
        connection.execute(listed_threads.insert(), new)
    return rows, stores


def _forget(connection: sa.Connection, user_id: str, thread_ids: list[str]) -> None:
    if thread_ids:
        row = listed_threads.delete().where(_of(user_id), listed_threads.c.thread_id == sa.bindparam("key"))
        connection.execute(row, [{"key": key} for key in thread_ids])


def _of(user_id: str) -> sa.ColumnElement[bool]:
    return listed_threads.c.user_id == user_id
