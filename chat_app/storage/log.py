"""The run log: each run's events, append-only, and its settled turn."""

import asyncio
import logging
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import dropwhile

import msgspec
import sqlalchemy as sa

from chat_app.backends.users import ANYONE
from chat_app.fold.events import Change, Event
from chat_app.fold.reducer import replay
from chat_app.fold.turn import Turn
from chat_app.storage import search_index
from chat_app.storage.bus import Bus
from chat_app.storage.database import Clash, Database, DatabaseError, note_deletion
from chat_app.storage.schema import batches, runs

FLUSH_SECONDS = 0.2
RETRY_SECONDS = 3
# A run that cannot be written while others can is tried again this much later.
REFUSED_RETRY_SECONDS = 10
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
    reported: bool = False
    set_aside: bool = False


# Called in the transaction that stores a settled turn. If it fails, the turn is stored without its work.
SettledHook = Callable[[sa.Connection, RunKey, Turn], None]


class RunLog:
    def __init__(self, database: Database, on_settled: Collection[SettledHook] = ()) -> None:
        self.database = database
        self.bus = Bus(database)  # a run's id is a topic, and so is a thread's when a run of it begins
        self.trouble = ""  # why the log cannot be used, while it cannot
        self.overtaken: set[str] = set()  # runs that another writer has continued
        self.on_settled = list(on_settled)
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
            ready = ((key, each) for key, each in self._unwritten.items() if not each.set_aside)
            due = {key: _Unwritten(each.turn, each.cursor, each.events[:]) for key, each in ready}
            if not due:
                return
            try:
                failures = await asyncio.to_thread(self._write_all, due)
            except DatabaseError as error:
                self._failed(error)
                self._waiting.set()
            else:
                self.trouble = ""
                for key, written in due.items():
                    self._conclude(key, len(written.events), failures.get(key))
            settled = [key for key, entry in self._unwritten.items() if not entry.turn.active]
            for key in settled[:-MAX_UNWRITTEN_RUNS]:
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
            if all(each.set_aside for each in self._unwritten.values()):
                self.trouble = ""
        except DatabaseError as error:
            self._failed(error)
            stored = []
        return list(({turn.run_id: turn for turn in stored} | unwritten).values())

    async def events(self, run_id: str, after: int = 0) -> tuple[list[Event], str]:
        """The events after `after`, which must end a batch, and the backend's cursor that goes with the last one."""
        if any(key.run_id == run_id for key in self._unwritten):
            await self.flush()
        events, cursor = await self.database.run(lambda connection: _events(connection, run_id, after))
        if entry := next((each for key, each in self._unwritten.items() if key.run_id == run_id), None):
            last = events[-1].seq if events else after
            return events + [event for event in entry.events if event.seq > last], entry.cursor
        return events, cursor

    async def discard_unwritten(self, thread_id: str, user_id: str | None) -> None:
        """Of one user, or of all. Once it returns, no write of the thread is under way."""
        async with self._flushing:
            for key in list(self._unwritten):
                if key.thread_id == thread_id and user_id in (None, key.user_id):
                    del self._unwritten[key]

    async def delete_before(self, moment: float) -> None:
        old = runs.delete().where(runs.c.started_at < moment)
        await self.database.run(lambda db: note_deletion(db, db.execute(old)))
        await self.database.run(lambda db: search_index.forget_before(db, moment))

    def _conclude(self, key: RunKey, count: int, failure: Exception | None) -> None:
        """Of an attempt to write the run's first `count` unwritten events."""
        entry = self._unwritten[key]
        if failure is None:
            del entry.events[:count]
            if not entry.events:
                del self._unwritten[key]
        elif isinstance(failure, Clash):  # the log does not end where these events begin
            self.overtaken.add(key.run_id)
            del self._unwritten[key]
        else:
            if not entry.reported:
                logger.error("Run %r cannot be logged, and waits in memory", key.run_id[:64], exc_info=failure)
            entry.reported = entry.set_aside = True
            asyncio.get_running_loop().call_later(REFUSED_RETRY_SECONDS, self._try_again, entry)

    def _try_again(self, entry: _Unwritten) -> None:
        entry.set_aside = False
        self._waiting.set()

    def _write_all(self, due: dict[RunKey, _Unwritten]) -> dict[RunKey, Exception]:
        """Returns the runs that could not be written, and why. Raises if the database takes no writes at all."""
        if not self._attempt(due):
            return {}
        self.database.run_blocking(_probe)
        return {key: failure for key, entry in due.items() if (failure := self._attempt({key: entry}))}

    def _attempt(self, due: dict[RunKey, _Unwritten]) -> Exception | None:
        try:
            self.database.run_blocking(lambda connection: self._write(connection, due))
        except Exception as error:
            return error
        return None

    def _write(self, connection: sa.Connection, due: dict[RunKey, _Unwritten]) -> None:
        if begun := [_run_row(key, entry.turn) for key, entry in due.items() if entry.events[0].seq == 1]:
            connection.execute(runs.insert(), begun)
        connection.execute(batches.insert(), [_batch_row(entry) for entry in due.values()])
        self.bus.announce(connection, [*(key.run_id for key in due), *(str(row["thread_id"]) for row in begun)])
        for key, entry in due.items():
            if not entry.turn.active:
                summary = {"summary": msgspec.json.encode(entry.turn)}
                connection.execute(runs.update().where(runs.c.run_id == key.run_id), summary)
                for hook in self.on_settled:
                    _call(hook, connection, key, entry.turn)

    def _failed(self, error: DatabaseError) -> None:
        if not self.trouble:
            logger.error("The run log cannot be used: %s", error)
        self.trouble = str(error)


def readable_by(user_id: str) -> sa.ColumnElement[bool]:
    """A deleted thread's id can be taken by someone else. Runs from before sign-in was set up go with their thread."""
    return runs.c.user_id.in_([user_id, ANYONE.id])


def _call(hook: SettledHook, connection: sa.Connection, key: RunKey, turn: Turn) -> None:
    try:
        with connection.begin_nested():
            hook(connection, key, turn)
    except Exception:
        logger.exception("%s failed for run %s", hook.__name__, key.run_id)


def _probe(connection: sa.Connection) -> None:
    """A write that any working database takes, to tell an outage from a row that it refuses."""
    key = RunKey("", "", uuid.uuid4().hex)
    connection.execute(runs.insert(), _run_row(key, Turn()))
    connection.execute(runs.delete().where(runs.c.run_id == key.run_id))


def _run_row(key: RunKey, turn: Turn) -> dict[str, object]:
    """A graph names its messages as it likes, and PostgreSQL takes no NUL in text."""
    prompt_id, follows = (each.replace("\0", "") for each in (turn.prompt.id if turn.prompt else "", turn.follows))
    return {**vars(key), "prompt_id": prompt_id, "follows": follows, "started_at": turn.started_at}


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
