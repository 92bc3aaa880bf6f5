"""Taking a thread, or all that is too old, out of every table."""

import sqlalchemy as sa

from chat_app.runs.hub import Hub
from chat_app.storage import search_index
from chat_app.storage.database import Database, note_deletion
from chat_app.storage.log import RunLog
from chat_app.storage.marks import marks
from chat_app.storage.schema import listed_threads, runs, unsent_files
from chat_app.threads.queue_store import follow_ups, thread_choices

# Every table that names a thread. The rows of all others go with these.
CONTENT = (runs, marks, search_index.threads, follow_ups, thread_choices)
TABLES = (*CONTENT, unsent_files, listed_threads)


async def erase(hub: Hub, thread_id: str, user_id: str | None) -> None:
    """Deletes that user's rows for the thread, or everyone's if `user_id` is None."""

    def delete(connection: sa.Connection) -> None:
        for table in TABLES:
            rows = table.delete().where(table.c.thread_id == thread_id)
            rows = rows if user_id is None else rows.where(table.c.user_id == user_id)
            note_deletion(connection, connection.execute(rows))

    await hub.detach(thread_id, user_id)
    await hub.log.discard_unwritten(thread_id, user_id)
    await hub.log.database.run(delete)


async def erase_before(log: RunLog, moment: float) -> None:
    def delete(connection: sa.Connection) -> None:
        for table in (follow_ups, thread_choices):
            note_deletion(connection, connection.execute(table.delete().where(table.c.at < moment)))

    await log.database.run(delete)
    await log.delete_before(moment)


async def threads_with_content(database: Database, user_id: str) -> set[str]:
    query = sa.union(*(sa.select(table.c.thread_id).where(table.c.user_id == user_id) for table in CONTENT))
    return await database.run(lambda connection: set(connection.scalars(query)))


async def users_with_rows(database: Database) -> set[str]:
    query = sa.union(*(sa.select(table.c.user_id) for table in TABLES))
    return await database.run(lambda connection: set(connection.scalars(query)))
