"""Runs that were going when Threadfold stopped. Following them takes credentials, so it waits for their user."""

from contextlib import suppress

import sqlalchemy as sa

from chat_app.backends.base import Backend
from chat_app.fold.outcome import RunRecord
from chat_app.runs.hub import Hub
from chat_app.storage.database import DatabaseError
from chat_app.storage.schema import runs


async def follow_unsettled(hub: Hub, backend: Backend) -> None:
    query = sa.select(runs.c.thread_id, runs.c.run_id).where(
        runs.c.user_id == backend.user.id, runs.c.summary.is_(None)
    )
    with suppress(DatabaseError):
        await hub.log.flush()
        for thread_id, run_id in await hub.log.database.run(lambda connection: connection.execute(query).all()):
            hub.follow(backend, thread_id, RunRecord(run_id, "active", joinable=False))
