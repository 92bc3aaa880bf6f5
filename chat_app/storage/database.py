"""The database: SQLite in the data folder, or PostgreSQL. All work on it happens off the event loop."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy import event, exc

T = TypeVar("T")

FILE_NAME = "threadfold.db"
# A host that dies closes no connections, so they are probed.
TIMEOUTS = {"connect_timeout": 5, "keepalives_idle": 5, "keepalives_interval": 2, "tcp_user_timeout": 15_000}
MIGRATION_LOCK = 0x7468726561  # any number that is ours alone
# SQLite's `user_version` says whether the file may still hold bytes of deleted rows.
HAS_REMAINS, SCRUBBED = 0, 1
FOREIGN = "The database holds another program's tables. Set THREADFOLD_DATABASE_URL to one that only Threadfold uses."


class DatabaseError(Exception):
    """The message names the cause and holds none of the data."""


class Clash(DatabaseError):
    """A constraint refused the write."""


class Database:
    def __init__(self, url: str | None, data_dir: Path) -> None:
        self._file = None if url else data_dir / FILE_NAME
        self.engine = _postgres(url) if url else _sqlite(data_dir / FILE_NAME)
        self.shared = self._file is None
        self._migrated = False
        self._migrating = threading.Lock()

    async def run(self, work: Callable[[sa.Connection], T]) -> T:
        """Do `work` in one transaction."""
        return await asyncio.to_thread(self.run_blocking, work)

    def run_blocking(self, work: Callable[[sa.Connection], T]) -> T:
        try:
            self._migrate()
            with self.engine.begin() as connection:
                return work(connection)
        except exc.IntegrityError as error:
            raise Clash("Another writer got there first.") from error
        except (exc.SQLAlchemyError, OSError) as error:
            raise DatabaseError(str(getattr(error, "orig", error)).partition("\n")[0]) from error

    def close(self, before_scrub: Callable[[sa.Connection], None]) -> None:
        """Leaves nothing of a deleted row in SQLite's files. It blocks.

        `secure_delete` is not enough: it misses the copies that SQLite left behind when it moved a row between pages.
        """

        def scrub(connection: sa.Connection) -> None:
            if connection.exec_driver_sql("PRAGMA user_version").scalar() == HAS_REMAINS:
                self.run_blocking(before_scrub)
                connection.exec_driver_sql("VACUUM")
                connection.exec_driver_sql(f"PRAGMA user_version = {SCRUBBED}")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

        try:
            if self._migrated and not self.shared:
                self.run_blocking(scrub)
        finally:
            self.engine.dispose()

    def _migrate(self) -> None:
        """On first use, and again until it works: the database may come up later than we do."""
        with self._migrating:
            if self._migrated:
                return
            if self._file:
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._file.touch(mode=0o600)  # SQLite gives its journal files the same mode
            with self.engine.begin() as connection:
                if self.shared:
                    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
                else:  # the driver would commit each change to the schema by itself
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                _refuse_foreign(connection)
                upgrade(connection)
            self._migrated = True


def note_deletion(connection: sa.Connection, deleted: sa.CursorResult[Any]) -> None:
    """Has the file scrubbed at the next clean stop, if the statement deleted anything."""
    if deleted.rowcount and connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA user_version = {HAS_REMAINS}")


def _refuse_foreign(connection: sa.Connection) -> None:
    """Alembic's version table proves nothing: other programs have one too, and may number their revisions as we do."""
    inspector = sa.inspect(connection)
    tables = inspector.get_table_names()
    is_ours = "batches" in tables and any(each["name"] == "first_seq" for each in inspector.get_columns("batches"))
    if tables and not is_ours:
        raise DatabaseError(FOREIGN)


def upgrade(connection: sa.Connection, revision: str = "head") -> None:
    from alembic import command, config, util  # slow to import, and needed once

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    try:
        command.upgrade(settings, revision)
    except util.CommandError as error:
        raise DatabaseError("The database was written by a newer version of Threadfold.") from error


def _postgres(url: str) -> sa.Engine:
    address = sa.make_url(url).set(drivername="postgresql+psycopg")
    return sa.create_engine(address, pool_pre_ping=True, hide_parameters=True, connect_args=TIMEOUTS)


def _sqlite(file: Path) -> sa.Engine:
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(file)), hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine
