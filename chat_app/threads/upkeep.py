"""The tidying that has to ask the backend as a user: unsent files, and threads that were deleted elsewhere."""

import asyncio
import logging
import math
from collections.abc import Iterable

from chat_app.backends.connection import Connection
from chat_app.backends.errors import BackendError
from chat_app.backends.users import User
from chat_app.storage.database import DatabaseError
from chat_app.threads.attachments import Attachments
from chat_app.threads.deleted_elsewhere import DeletedElsewhere

# `tend` is called this often for those who are here, and does its whole work this much less often.
TEND_SECONDS, CHECK_SECONDS = 15, 300

logger = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, connection: Connection, attachments: Attachments, deleted: DeletedElsewhere) -> None:
        self._connection = connection
        self._attachments = attachments
        self._deleted = deleted
        self._checked_at: dict[str, float] = {}

    async def tend(self, users: Iterable[User]) -> None:
        clock = asyncio.get_running_loop().time
        for user in users:
            try:
                backend = await self._connection.backend(user)
                if clock() < self._checked_at.get(user.id, -math.inf) + CHECK_SECONDS:
                    await self._deleted.follow_up(backend)
                else:
                    self._checked_at[user.id] = clock()
                    await self._attachments.expire(backend)
                    await self._deleted.check(backend)
            except (BackendError, DatabaseError) as error:
                logger.debug("Tidying up waits for its next turn (%s)", type(error).__name__)
