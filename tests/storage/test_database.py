"""Databases that are not what Threadfold expects."""

import sqlite3

import pytest
import sqlalchemy as sa

from chat_app.storage.database import Database, DatabaseError, upgrade
from tests.search.test_index import found, settle, turn

VERSION = (
    "CREATE TABLE alembic_version (version_num varchar(32) PRIMARY KEY); INSERT INTO alembic_version VALUES ('{}')"
)
OTHER_PROGRAMS = {
    "with revisions of its own": f"CREATE TABLE runs (run_id text); {VERSION.format('0001_baseline')}",
    "with a revision named like ours": f"CREATE TABLE batches (id text); {VERSION.format('0001')}",
    "with a table named like ours": "CREATE TABLE runs (run_id text)",
    "with no revisions": "CREATE TABLE checkpoints (thread_id text)",
}


def tables_of(database):
    return sorted(sa.inspect(database.engine).get_table_names())


@pytest.mark.parametrize("program", OTHER_PROGRAMS)
def test_another_programs_database_is_named_as_such_and_left_alone(database, program):
    with database.engine.begin() as connection:
        for statement in OTHER_PROGRAMS[program].split("; "):
            connection.exec_driver_sql(statement)
    before = tables_of(database)
    with pytest.raises(DatabaseError, match=r"another program.*THREADFOLD_DATABASE_URL"):
        database.run_blocking(lambda _: None)
    assert tables_of(database) == before


def test_tables_beside_ours_do_no_harm(database):
    with database.engine.begin() as connection:
        upgrade(connection, "0004")
        connection.exec_driver_sql("CREATE TABLE reports (id text)")
    database.run_blocking(lambda _: None)
    assert {"reports", "search_texts"} <= set(tables_of(database))


def test_a_migration_that_fails_halfway_leaves_nothing_and_is_tried_again(database):
    def disk_full(_connection, _cursor, statement, *_):
        if "CREATE TABLE search_texts" in statement:
            raise OSError("No space left on device")

    sa.event.listen(database.engine, "before_cursor_execute", disk_full)
    with pytest.raises(DatabaseError, match="No space"):
        database.run_blocking(lambda _: None)
    assert tables_of(database) == []
    sa.event.remove(database.engine, "before_cursor_execute", disk_full)
    database.run_blocking(lambda _: None)


def test_search_works_on_a_sqlite_without_returning(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))
    database = Database(None, tmp_path)

    @sa.event.listens_for(database.engine, "before_cursor_execute")
    def refuse(_connection, _cursor, statement, *_):
        assert "RETURNING" not in statement

    settle(database, turn("a", "When is the ferry?", "At noon"))
    settle(database, turn("a", "When is the ferry?", "At dusk"))
    assert [found(database, word) for word in ("ferry", "noon", "dusk")] == [["a-q"], [], ["a-a"]]
