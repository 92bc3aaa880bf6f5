"""Threads, runs and their events in SQLite. What the model remembers is in the checkpoints, not here."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self

import aiosqlite
from pydantic import BaseModel, Field

from .wire import Json, Refusal, encode, now

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS threads (
    thread_id TEXT PRIMARY KEY, title TEXT, metadata TEXT NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS runs (
    number INTEGER PRIMARY KEY, run_id TEXT NOT NULL UNIQUE,
    thread_id TEXT NOT NULL REFERENCES threads ON DELETE CASCADE,
    message_id TEXT NOT NULL, replaced INTEGER NOT NULL DEFAULT 0, status TEXT NOT NULL, run TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_of_thread ON runs (thread_id, number);
CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, thread_id TEXT NOT NULL,
    run_id TEXT NOT NULL REFERENCES runs (run_id) ON DELETE CASCADE,
    event_type TEXT NOT NULL, category TEXT NOT NULL, content TEXT NOT NULL, metadata TEXT NOT NULL,
    created_at TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS events_of_thread ON events (thread_id, category, seq);
CREATE INDEX IF NOT EXISTS events_of_run ON events (run_id, seq);
"""
THREADS = """
SELECT *, coalesce(
    (SELECT CASE WHEN status IN ('running', 'error') THEN status END FROM runs
     WHERE runs.thread_id = threads.thread_id ORDER BY number DESC LIMIT 1), 'idle') AS status
FROM threads
"""
# `user_version` says whether the files may still hold bytes of a deleted thread.
HAS_REMAINS, SCRUBBED = 0, 1


class Run(BaseModel):
    run_id: str
    thread_id: str
    assistant_id: str = "lead_agent"
    status: str = "running"
    stop_reason: str | None = None
    error: str | None = None
    metadata: Json
    kwargs: Json
    multitask_strategy: str = "reject"
    created_at: str = Field(default_factory=now)
    updated_at: str = Field(default_factory=now)
    total_input_tokens: int = 0
    total_output_tokens: int = 0
    total_tokens: int = 0
    lead_agent_tokens: int = 0
    subagent_tokens: int = 0
    context_tokens: int = 0
    model_name: str
    message_id: str
    """The user message that this run answers. Its retries share it."""
    base_run_id: str | None
    """The run whose checkpoint holds the conversation from before that message."""


class Store:
    def __init__(self, db: aiosqlite.Connection) -> None:
        self._db = db

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path) -> AsyncIterator[Self]:
        async with aiosqlite.connect(path, isolation_level=None) as db:
            db.row_factory = aiosqlite.Row
            await db.executescript(SCHEMA)
            yield cls(db)

    async def create_thread(self, thread_id: str, metadata: Json) -> None:
        created = now()
        await self._query(
            "INSERT OR IGNORE INTO threads VALUES (?, NULL, ?, ?, ?)", thread_id, _text(metadata), created, created
        )

    async def thread(self, thread_id: str) -> Json:
        if rows := await self._query(f"{THREADS} WHERE thread_id = ?", thread_id):
            return _thread(rows[0])
        raise Refusal(404, f"Thread {thread_id} not found")

    async def search_threads(self, metadata: Json, status: str | None, limit: int, offset: int) -> list[Json]:
        rows = await self._query(
            f"""SELECT * FROM ({THREADS}) AS thread WHERE status = coalesce(?, status) AND NOT EXISTS (
                    SELECT key, value FROM json_each(?) EXCEPT SELECT key, value FROM json_each(thread.metadata))
                ORDER BY json_extract(metadata, '$.deerflow_pinned') IS 1 DESC, updated_at DESC LIMIT ? OFFSET ?""",
            *(status, _text(metadata), limit, offset),
        )
        return [_thread(row) for row in rows]

    async def merge_metadata(self, thread_id: str, metadata: Json) -> None:
        await self._query(
            "UPDATE threads SET metadata = json_patch(metadata, ?) WHERE thread_id = ?", _text(metadata), thread_id
        )

    async def set_title(self, thread_id: str, title: str) -> None:
        await self._query("UPDATE threads SET title = ? WHERE thread_id = ?", title, thread_id)

    async def delete_thread(self, thread_id: str) -> None:
        await self._query("DELETE FROM threads WHERE thread_id = ?", thread_id)

    async def note_deletion(self) -> None:
        await self._query(f"PRAGMA user_version = {HAS_REMAINS}")

    async def scrub(self, checkpoints: aiosqlite.Connection) -> None:
        """Rewrites both databases if a thread was deleted. Even `secure_delete` leaves copies of rows that moved."""
        if (await self._query("PRAGMA user_version"))[0][0] == HAS_REMAINS:
            for database in (checkpoints, self._db):
                await database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
            await self._query(f"PRAGMA user_version = {SCRUBBED}")

    async def save_run(self, run: Run) -> None:
        run.updated_at = now()
        await self._query(
            """INSERT INTO runs (run_id, thread_id, message_id, status, run) VALUES (?, ?, ?, ?, ?)
               ON CONFLICT (run_id) DO UPDATE SET status = excluded.status, run = excluded.run""",
            *(run.run_id, run.thread_id, run.message_id, run.status, _text(run.model_dump())),
        )
        await self._query("UPDATE threads SET updated_at = ? WHERE thread_id = ?", run.updated_at, run.thread_id)

    async def run(self, thread_id: str, run_id: str) -> Run:
        if runs := await self._runs("thread_id = ? AND run_id = ?", thread_id, run_id):
            return runs[0]
        raise Refusal(404, f"Run {run_id} not found")

    async def runs(self, thread_id: str, limit: int = -1) -> list[Run]:
        """Newest first."""
        return await self._runs("thread_id = ? ORDER BY number DESC LIMIT ?", thread_id, limit)

    async def latest_run(self, thread_id: str) -> Run | None:
        return next(iter(await self.runs(thread_id, 1)), None)

    async def run_answering(self, thread_id: str, message_id: str) -> Run | None:
        runs = await self._runs("thread_id = ? AND message_id = ? ORDER BY number DESC LIMIT 1", thread_id, message_id)
        return next(iter(runs), None)

    async def unfinished_runs(self) -> list[Run]:
        return await self._runs("status = 'running'")

    async def replace_turn(self, old: Run, new: Run) -> None:
        """Take every earlier attempt at the old run's message out of history."""
        await self._query(
            "UPDATE runs SET replaced = 1 WHERE thread_id = ? AND message_id = ? AND run_id != ?",
            *(old.thread_id, old.message_id, new.run_id),
        )

    async def add_event(self, run: Run, event_type: str, category: str, content: Any, metadata: Json) -> None:
        await self._query(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            *(run.thread_id, run.run_id, event_type, category, _text(content), _text(metadata), now()),
        )

    async def set_turn_duration(self, run: Run, seconds: int) -> None:
        await self._query(
            """UPDATE events SET content = json_set(content, '$.additional_kwargs.turn_duration', ?)
               WHERE seq = (SELECT max(seq) FROM events WHERE run_id = ? AND event_type = 'llm.ai.response')""",
            *(seconds, run.run_id),
        )

    async def history(self, thread_id: str, before_seq: int | None, limit: int) -> list[Json]:
        """Message rows, newest first."""
        rows = await self._query(
            """SELECT events.* FROM events JOIN runs USING (run_id)
               WHERE events.thread_id = ? AND category = 'message' AND seq < coalesce(?, 1 << 62) AND NOT replaced
               ORDER BY seq DESC LIMIT ?""",
            *(thread_id, before_seq, limit),
        )
        return [_event(row) | {"feedback": None} for row in rows]

    async def events(
        self, run_id: str, types: list[str], task_id: str | None = None, after_seq: int = 0, limit: int = -1
    ) -> list[Json]:
        rows = await self._query(
            """SELECT * FROM events WHERE run_id = ? AND seq > ?
               AND (? OR event_type IN (SELECT value FROM json_each(?)))
               AND (? OR json_extract(metadata, '$.task_id') = ?) ORDER BY seq LIMIT ?""",
            *(run_id, after_seq, not types, _text(types), not task_id, task_id, limit),
        )
        return [_event(row) for row in rows]

    async def _runs(self, where: str, *values: Any) -> list[Run]:
        rows = await self._query(f"SELECT run FROM runs WHERE {where}", *values)
        return [Run.model_validate_json(row["run"]) for row in rows]

    async def _query(self, sql: str, *values: Any) -> list[aiosqlite.Row]:
        return list(await self._db.execute_fetchall(sql, values))


def _text(value: Any) -> str:
    return encode(value).decode()


def _thread(row: aiosqlite.Row) -> Json:
    thread = dict(row)
    title = thread.pop("title")
    return thread | {
        "metadata": json.loads(row["metadata"]),
        "values": {"title": title} if title else {},
        "interrupts": {},
    }


def _event(row: aiosqlite.Row) -> Json:
    return dict(row) | {
        "user_id": "default",
        "content": json.loads(row["content"]),
        "metadata": json.loads(row["metadata"]),
    }
