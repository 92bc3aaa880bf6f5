"""A run's events, for someone who may read them."""

import sqlalchemy as sa

from chat_app.backends.base import Backend
from chat_app.backends.errors import NotFound
from chat_app.fold.events import Event
from chat_app.fold.retraction import blanked
from chat_app.storage.log import RunLog, readable_by
from chat_app.storage.schema import runs

NOT_IN_LOG = (
    "This turn is not in the run log, so there is nothing to replay. "
    "It ran without Threadfold watching, or it is older than the log keeps."
)


async def logged_events(log: RunLog, backend: Backend, thread_id: str, run_id: str) -> list[Event]:
    """Raises NotFound unless the backend lets the user read the thread, and the log has the run as theirs."""
    await backend.threads.summary(thread_id)  # the run list would still answer for a deleted thread
    await log.flush()
    query = sa.select(runs.c.run_id).where(runs.c.thread_id == thread_id, readable_by(backend.user.id))
    # Compared here, since a database may refuse some characters of an id that anyone can type.
    own_runs = await log.database.run(lambda connection: set(connection.scalars(query)))
    events = (await log.events(run_id))[0] if run_id in own_runs else []
    if not events:
        raise NotFound(NOT_IN_LOG, 404)
    turns = await log.turns(backend.user.id, thread_id, {run_id}, ())
    retracted = {key for turn in turns for key in turn.retracted}
    return blanked(events, retracted) if retracted else events
