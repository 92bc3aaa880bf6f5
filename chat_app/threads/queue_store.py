"""What the database keeps for a thread's next runs: the queued follow-ups, and the model and mode to use."""

import time
from dataclasses import dataclass

import msgspec
import sqlalchemy as sa

from chat_app.backends.base import Choices
from chat_app.fold.messages import Prompt
from chat_app.storage.database import Database, note_deletion
from chat_app.storage.schema import metadata

follow_ups = sa.Table(
    "follow_ups",
    metadata,
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("thread_id", sa.Text, nullable=False),
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("message_id", sa.Text, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.UniqueConstraint("thread_id", "user_id", "message_id", name="follow_ups_once"),
)

thread_choices = sa.Table(
    "thread_choices",
    metadata,
    sa.Column("thread_id", sa.Text, primary_key=True),
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("choices", sa.LargeBinary, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)


@dataclass(frozen=True)
class FollowUp:
    prompt: Prompt
    choices: Choices
    editing: bool = False
    problem: str = ""  # why the backend refused it

    @property
    def held(self) -> bool:
        return self.editing or bool(self.problem)


@dataclass(frozen=True)
class QueueStore:
    """One user's rows for one thread."""

    database: Database
    user_id: str
    thread_id: str

    async def follow_ups(self) -> list[FollowUp]:
        query = sa.select(follow_ups.c.content).where(self._in(follow_ups)).order_by(follow_ups.c.position)
        return await self.database.run(
            lambda connection: [msgspec.json.decode(each, type=FollowUp) for each in connection.scalars(query)]
        )

    async def add(self, item: FollowUp) -> None:
        await self._write(self._insert(follow_ups, message_id=item.prompt.id, content=msgspec.json.encode(item)))

    async def update(self, item: FollowUp) -> None:
        await self._write(
            follow_ups.update().where(self._row(item.prompt.id)).values(content=msgspec.json.encode(item))
        )

    async def remove(self, message_id: str) -> None:
        row = follow_ups.delete().where(self._row(message_id))
        await self.database.run(lambda connection: note_deletion(connection, connection.execute(row)))

    async def choices(self) -> Choices | None:
        query = sa.select(thread_choices.c.choices).where(self._in(thread_choices))
        stored = await self.database.run(lambda connection: connection.scalar(query))
        return msgspec.json.decode(stored, type=Choices) if stored else None

    async def keep_choices(self, choices: Choices) -> None:
        await self._write(
            thread_choices.delete().where(self._in(thread_choices)),
            self._insert(thread_choices, choices=msgspec.json.encode(choices)),
        )

    def _in(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return (table.c.thread_id == self.thread_id) & (table.c.user_id == self.user_id)

    def _row(self, message_id: str) -> sa.ColumnElement[bool]:
        return self._in(follow_ups) & (follow_ups.c.message_id == message_id)

    def _insert(self, table: sa.Table, **values: object) -> sa.Insert:
        return table.insert().values(thread_id=self.thread_id, user_id=self.user_id, at=time.time(), **values)

    async def _write(self, *statements: sa.Executable) -> None:
        await self.database.run(lambda connection: [connection.execute(each).close() for each in statements])


async def threads_with_follow_ups(database: Database, user_id: str) -> list[str]:
    query = sa.select(follow_ups.c.thread_id).where(follow_ups.c.user_id == user_id).distinct()
    return await database.run(lambda connection: list(connection.scalars(query)))


async def queued_prompts(database: Database, thread_id: str) -> list[Prompt]:
    """Of all users."""
    query = sa.select(follow_ups.c.content).where(follow_ups.c.thread_id == thread_id)
    return await database.run(
        lambda db: [msgspec.json.decode(each, type=FollowUp).prompt for each in db.scalars(query)]
    )
