"""The sidebar's marks. An ending is marked until it is seen, and a question until it is answered."""

import sqlalchemy as sa

from chat_app.fold.turn import Turn
from chat_app.storage.database import Database
from chat_app.storage.log import RunKey
from chat_app.storage.schema import metadata

UNSEEN = ("succeeded", "cut_short", "failed")

marks = sa.Table(
    "marks",
    metadata,
    sa.Column("run_id", sa.Text, sa.ForeignKey("runs.run_id", ondelete="CASCADE"), primary_key=True),
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("thread_id", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Index("marks_by_user", "user_id", "thread_id"),
)


def mark_run(connection: sa.Connection, key: RunKey, turn: Turn) -> None:
    connection.execute(marks.delete().where(_of(key.user_id, key.thread_id)))
    if turn.status != "stopped":  # whoever stopped it knows
        connection.execute(marks.insert(), {**vars(key), "status": turn.status})


async def marks_of(database: Database, user_id: str) -> dict[str, str]:
    """How each marked thread's last run ended."""
    query = sa.select(marks.c.thread_id, marks.c.status).where(marks.c.user_id == user_id)
    return await database.run(lambda connection: {row.thread_id: row.status for row in connection.execute(query)})


async def unmark(database: Database, user_id: str, thread_id: str, status: str) -> None:
    query = marks.delete().where(_of(user_id, thread_id), marks.c.status == status)
    await database.run(lambda connection: connection.execute(query))


def _of(user_id: str, thread_id: str) -> sa.ColumnElement[bool]:
    return (marks.c.user_id == user_id) & (marks.c.thread_id == thread_id)
