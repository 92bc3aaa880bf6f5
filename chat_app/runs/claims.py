"""Who writes a run. Alone, this process does; among replicas, the holder of a PostgreSQL advisory lock."""

import asyncio
import threading

import sqlalchemy as sa
from sqlalchemy import exc

from chat_app.storage.database import Database


class Claims:
    def __init__(self, database: Database) -> None:
        self._database = database
        # The locks live as long as this connection, so a killed process lets go of its runs.
        self._connection: sa.Connection | None = None
        self._turns = threading.Lock()

    async def take(self, run_id: str) -> bool:
        """With the database out of reach chat goes on, so the answer is yes; the log refuses a second writer."""
        return not self._database.shared or await asyncio.to_thread(self._call, "pg_try_advisory_lock", run_id)

    async def release(self, run_id: str) -> None:
        if self._database.shared:
            await asyncio.to_thread(self._call, "pg_advisory_unlock", run_id)

    def _call(self, function: str, run_id: str) -> bool:
        query = sa.select(getattr(sa.func, function)(sa.func.hashtextextended(run_id, 0)))
        with self._turns:
            try:
                self._connection = self._connection or self._connect()
                return bool(self._connection.scalar(query))
            except exc.SQLAlchemyError:
                if self._connection:
                    self._connection.invalidate()
                self._connection = None
                return True

    def _connect(self) -> sa.Connection:
        connection = self._database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        # If our whole host dies, PostgreSQL would otherwise hold its locks for hours.
        connection.exec_driver_sql(
            "SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3"
        )
        return connection
