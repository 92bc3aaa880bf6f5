"""The run log: each run's events, append-only, and its settled turn."""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import dropwhile

import msgspec
import sqlalchemy as sa

from chat_app.bridge.http import ANYONE
from chat_app.fold.events import Change, Event
from chat_app.fold.reducer import replay
from chat_app.fold.turn import Turn
from chat_app.runs import search_index
from chat_app.runs.database import Clash, Database, DatabaseError
from chat_app.runs.schema import batches, runs

FLUSH_SECONDS = 0.2
RETRY_SECONDS = 3
# While the database refuses writes, this many settled runs wait in memory for it.
MAX_UNWRITTEN_RUNS = 200
DAMAGED = (msgspec.DecodeError, UnicodeDecodeError)

logger = logging.getLogger(__name__)
_batch = msgspec.json.Decoder(list[tuple[float, Change]])
_summary = msgspec.json.Decoder(Turn)


@dataclass(frozen=True)
class RunKey:
    user_id: str
    thread_id: str
    run_id: str


@dataclass
class _Unwritten:
    turn: Turn
    cursor: str = ""
    events: list[Event] = field(default_factory=list)


# Called in the transaction that stores a settled turn.
SettledHook = Callable[[sa.Connection, RunKey, Turn], None]


class RunLog:
    def __init__(self, database: Database, on_settled: Collection[SettledHook] = ()) -> None:
        self.database = database
        self.trouble = ""  # why the log cannot be used, while it cannot
        self.overtaken: set[str] = set()  # runs that another writer has continued
        self._on_settled = on_settled
        self._unwritten: dict[RunKey, _Unwritten] = {}
        self._waiting = asyncio.Event()
        self._flushing = asyncio.Lock()

    def append(self, key: RunKey, events: list[Event], turn: Turn, cursor: str) -> None:
        """`turn` and `cursor` are as they stand after `events`. All three commit together."""
        entry = self._unwritten.setdefault(key, _Unwritten(turn))
        while entry.events and entry.events[-1].seq >= events[0].seq:
            entry.events.pop()  # a follower that could not read the log has begun again
        entry.events += events
        entry.turn, entry.cursor = turn, cursor
        self._waiting.set()

    async def keep_writing(self) -> None:
        while True:
            await self._waiting.wait()
            await asyncio.sleep(RETRY_SECONDS if self.trouble else FLUSH_SECONDS)
            await self.flush()

    async def flush(self) -> None:
        async with self._flushing:
            self._waiting.clear()
            due = {key: _Unwritten(each.turn, each.cursor, each.events[:]) for key, each in self._unwritten.items()}
            if not due:
                return
            try:
                refused = await asyncio.to_thread(self._write_all, due)
            except DatabaseError as error:
                self._failed(error)
                settled = [key for key, entry in self._unwritten.items() if not entry.turn.active]
                for key in settled[:-MAX_UNWRITTEN_RUNS]:
                    del self._unwritten[key]
                self._waiting.set()
                return
            self.trouble = ""
            self.overtaken.update(key.run_id for key in refused)
            for key, written in due.items():
                events = self._unwritten[key].events
                del events[: len(written.events)]
                if not events or key in refused:
                    del self._unwritten[key]

    async def turns(
        self, user_id: str, thread_id: str, anchors: Collection[str] | None, known: Collection[str]
    ) -> list[Turn]:
        """A thread's runs, oldest first, from the first one that holds or follows a message in `anchors`.

        Runs in `known` are left out. If the log cannot be read, the backend's own record has to do.
        """

        def read(connection: sa.Connection) -> list[Turn]:
            query = sa.select(runs.c.run_id, runs.c.prompt_id, runs.c.follows).order_by(runs.c.started_at)
            rows = connection.execute(query.where(runs.c.thread_id == thread_id, readable_by(user_id))).all()
            if anchors is not None:
                rows = list(dropwhile(lambda row: not any(key in anchors for key in row), rows)) or rows[-1:]
            return [turn for row in rows if row.run_id not in known and (turn := _turn(connection, row.run_id))]

        unwritten = {
            key.run_id: each.turn
            for key, each in self._unwritten.items()
            if key.thread_id == thread_id and key.user_id == user_id
        }
        try:
            stored = await self.database.run(read)
            if not self._unwritten:
                self.trouble = ""
        except DatabaseError as error:
            self._failed(error)
            stored = []
        return list(({turn.run_id: turn for turn in stored} | unwritten).values())

    async def events(self, run_id: str, after: int = 0) -> tuple[list[Event], str]:
        """The events after `after`, which must end a batch, and the upstream cursor that goes with the last one."""
        if any(key.run_id == run_id for key in self._unwritten):
            await self.flush()
        events, cursor = await self.database.run(lambda connection: _events(connection, run_id, after))
        if entry := next((each for key, each in self._unwritten.items() if key.run_id == run_id), None):
            last = events[-1].seq if events else after
            return events + [event for event in entry.events if event.seq > last], entry.cursor
        return events, cursor

    async def delete_thread(self, thread_id: str) -> None:
        async with self._flushing:
            self._unwritten = {key: each for key, each in self._unwritten.items() if key.thread_id != thread_id}
            await self.database.run(lambda db: db.execute(runs.delete().where(runs.c.thread_id == thread_id)))
            await self.database.run(lambda db: search_index.forget_thread(db, thread_id))

    async def delete_before(self, moment: float) -> None:
        await self.database.run(lambda db: db.execute(runs.delete().where(runs.c.started_at < moment)))
        await self.database.run(lambda db: search_index.forget_before(db, moment))

    def _write_all(self, due: dict[RunKey, _Unwritten]) -> list[RunKey]:
        """Returns the runs whose log does not end where these events begin."""
        try:
            self.database.run_blocking(lambda connection: self._write(connection, due))
        except Clash:
            return list(due) if len(due) == 1 else [key for key in due if self._write_all({key: due[key]})]
        return []

    def _write(self, connection: sa.Connection, due: dict[RunKey, _Unwritten]) -> None:
        if begun := [_run_row(key, entry.turn) for key, entry in due.items() if entry.events[0].seq == 1]:
            connection.execute(runs.insert(), begun)
        connection.execute(batches.insert(), [_batch_row(entry) for entry in due.values()])
        for key, entry in due.items():
            if not entry.turn.active:
                summary = {"summary": msgspec.json.encode(entry.turn)}
                connection.execute(runs.update().where(runs.c.run_id == key.run_id), summary)
                for hook in self._on_settled:
                    hook(connection, key, entry.turn)

    def _failed(self, error: DatabaseError) -> None:
        if not self.trouble:
            logger.error("The run log cannot be used: %s", error)
        self.trouble = str(error)


def readable_by(user_id: str) -> sa.ColumnElement[bool]:
    """A deleted thread's id can be taken by someone else. Runs from before sign-in was set up go with their thread."""
    return runs.c.user_id.in_([user_id, ANYONE.id])


def _run_row(key: RunKey, turn: Turn) -> dict[str, object]:
    place = {"prompt_id": turn.prompt.id if turn.prompt else "", "follows": turn.follows}
    return {**vars(key), **place, "started_at": turn.started_at}


def _batch_row(entry: _Unwritten) -> dict[str, object]:
    first = entry.events[0]
    events = msgspec.json.encode([(event.at, event.change) for event in entry.events])
    return {"run_id": first.run_id, "first_seq": first.seq, "cursor": entry.cursor, "events": events}


def _turn(connection: sa.Connection, run_id: str) -> Turn | None:
    """A damaged summary is folded anew from the events. If they are damaged too, the backend's record has to do."""
    summary = connection.scalar(sa.select(runs.c.summary).where(runs.c.run_id == run_id))
    with suppress(*DAMAGED):
        if summary:
            return _summary.decode(summary)
    try:
        turn = replay(_events(connection, run_id, 0)[0]).turn
    except DatabaseError as error:
        logger.warning("%s", error)
        return None
    return turn if turn.seq else None


def _events(connection: sa.Connection, run_id: str, after: int) -> tuple[list[Event], str]:
    query = sa.select(batches).where(batches.c.run_id == run_id, batches.c.first_seq > after)
    rows = connection.execute(query.order_by(batches.c.first_seq)).all()
    try:
        events = [
            Event(run_id, seq, at, change)
            for row in rows
            for seq, (at, change) in enumerate(_batch.decode(row.events), row.first_seq)
        ]
    except DAMAGED as error:
        raise DatabaseError(f"The log of run {run_id} is damaged.") from error
    return events, rows[-1].cursor if rows else ""
