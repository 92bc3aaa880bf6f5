"""The tables of the full-text index, and all that differs between SQLite's FTS5 and PostgreSQL's tsvector."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from chat_app.render.words import Query, terms_of
from chat_app.storage.database import note_deletion

# Hits are ranked among this many matches, the ones indexed last.
CANDIDATES = 200
RECENT_TEXTS = 2000
INDEXED_PREFIX = 3  # FTS5 is told to index prefixes up to this length

threads = sa.table(
    "search_threads",
    *map(sa.column, ["id", "thread_id", "user_id"]),
    sa.column("complete_through"),  # a message that is indexed with all before it
    sa.column("updated_at"),  # the backend's, when the whole thread was last indexed
)
texts = sa.Table(
    "search_texts",
    sa.MetaData(),
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("thread", sa.BigInteger),
    *(sa.Column(name, sa.Text) for name in ["message_id", "run_id", "kind", "text"]),
    sa.Column("at", sa.Double),
)
backlog = sa.table("search_backlog", sa.column("run_id"))  # settled runs that are logged but not yet indexed

_INSERT_TERMS = {
    "sqlite": "INSERT INTO search_terms (rowid, terms) VALUES (:id, :terms)",
    "postgresql": "INSERT INTO search_terms VALUES (:id, array_to_tsvector(string_to_array(:terms, ' ')))",
}
_SQLITE_MATCH = (
    "SELECT rowid, instr(terms, :word) AS has_word FROM search_terms"
    " WHERE search_terms MATCH :terms ORDER BY rowid DESC LIMIT :limit"
)
_POSTGRESQL_RECENT = (
    f"SELECT id FROM (SELECT * FROM search_terms ORDER BY id DESC LIMIT {RECENT_TEXTS}) AS recent"
    " WHERE terms @@ CAST(:terms AS tsquery) ORDER BY id DESC LIMIT :limit"
)
# Materialized, or the planner may read the whole table backwards in the hope of early matches.
_POSTGRESQL_MATCH = (
    "WITH found AS MATERIALIZED (SELECT id FROM search_terms WHERE terms @@ CAST(:terms AS tsquery))"
    " SELECT id FROM found ORDER BY id DESC LIMIT :limit"
)


@dataclass(frozen=True)
class Entry:
    """`kind` is "title", "question" or "answer". A title has no message id, and a long message is several entries."""

    message_id: str
    run_id: str
    kind: str
    at: float
    text: str


@dataclass(frozen=True)
class Hit(Entry):
    thread_id: str


def claim(connection: sa.Connection, user_id: str, thread_id: str) -> int:
    """The thread's number in the index. Other writers of the thread wait until this transaction ends."""
    insert = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(threads)
    upsert = insert.on_conflict_do_update(index_elements=["thread_id", "user_id"], set_={"user_id": user_id})
    connection.execute(upsert.values(thread_id=thread_id, user_id=user_id))
    # RETURNING would save this query and the one in `put`, but SQLite has it only from 3.35.
    mine = sa.select(threads.c.id).where(threads.c.thread_id == thread_id, threads.c.user_id == user_id)
    return connection.execute(mine).scalar_one()


def put(connection: sa.Connection, user_id: str, thread: int, entries: Sequence[Entry]) -> None:
    """Replaces what the index holds of these messages. One that has not changed is left alone."""
    mine = sa.and_(texts.c.thread == thread, texts.c.message_id.in_({entry.message_id for entry in entries}))
    held = connection.execute(sa.select(texts).where(mine)).all()
    wanted = {(entry.message_id, entry.run_id, entry.text): entry for entry in entries}
    outdated = [row.id for row in held if not wanted.pop((row.message_id, row.run_id, row.text), None)]
    if outdated:
        connection.execute(texts.delete().where(texts.c.id.in_(outdated)))
    if wanted:
        rows = [{**vars(entry), "thread": thread} for entry in wanted.values()]
        connection.execute(texts.insert(), rows)
        unchanged = {row.id for row in held}.difference(outdated)
        added = sa.select(texts.c.id, texts.c.kind, texts.c.text).where(mine, texts.c.id.not_in(unchanged))
        terms = [
            {"id": row.id, "terms": " ".join([_scope(user_id, row.kind == "title"), *terms_of(row.text)])}
            for row in connection.execute(added.order_by(texts.c.id))
        ]
        connection.execute(sa.text(_INSERT_TERMS[connection.dialect.name]), terms)


def search(connection: sa.Connection, user_id: str, query: Query, titles: bool, limit: int) -> list[Hit]:
    """Texts that quote the query come first, then the newest. Punctuation is dropped only if nothing has it."""
    scope, ids = _scope(user_id, titles), []
    if query.symbols:
        ids = _match(connection, {scope, *query.words, *query.symbols}, query.prefix)
    if not ids and (query.words or query.prefix):
        ids = _match(connection, {scope, *query.words}, query.prefix)
    columns = [texts.c.message_id, texts.c.run_id, texts.c.kind, texts.c.at, texts.c.text, threads.c.thread_id]
    found = sa.select(*columns).join(threads, threads.c.id == texts.c.thread).where(threads.c.user_id == user_id)
    rows = connection.execute(found.where(texts.c.id.in_(ids)).order_by(texts.c.at.desc(), texts.c.id.desc()))
    best: dict[tuple[str, str], Hit] = {}
    for row in sorted(rows, key=lambda row: not query.is_quoted_in(row.text)):
        best.setdefault((row.thread_id, row.message_id), Hit(*row))
    return list(best.values())[:limit]


def titles_of(connection: sa.Connection, user_id: str, thread_ids: Collection[str]) -> dict[str, str]:
    titles = sa.select(threads.c.thread_id, texts.c.text).join(texts, threads.c.id == texts.c.thread)
    mine = titles.where(threads.c.user_id == user_id, threads.c.thread_id.in_(thread_ids), texts.c.message_id == "")
    return {row.thread_id: row.text for row in connection.execute(mine)}


def forget_thread(connection: sa.Connection, thread_id: str, user_id: str) -> None:
    gone = threads.delete().where(threads.c.thread_id == thread_id, threads.c.user_id == user_id)
    note_deletion(connection, connection.execute(gone))


def forget_before(connection: sa.Connection, moment: float) -> None:
    note_deletion(connection, connection.execute(texts.delete().where(texts.c.at < moment)))
    drop_deleted_words(connection)


def drop_deleted_words(connection: sa.Connection) -> None:
    """FTS5 keeps the words of deleted rows until it merges its segments."""
    if connection.dialect.name == "sqlite":
        connection.execute(sa.text("INSERT INTO search_terms (search_terms) VALUES ('optimize')"))


def _scope(user_id: str, titles: bool) -> str:
    """A term that no text yields, so that the index itself narrows a search to one user's titles or messages."""
    return f"¶{hashlib.sha256(f'{titles} {user_id}'.encode()).hexdigest()[:12]}"


def _match(connection: sa.Connection, terms: Collection[str], prefix: str) -> Sequence[int]:
    """Both indexes gather every row of a common prefix before they give one, so the newest rows are read first."""
    return (_match_sqlite if connection.dialect.name == "sqlite" else _match_postgresql)(connection, terms, prefix)


def _match_sqlite(connection: sa.Connection, terms: Collection[str], prefix: str) -> Sequence[int]:
    def newest(start: str, limit: int) -> Sequence[sa.Row[Any]]:
        wanted = " ".join([*(f'"{term}"' for term in terms), *([f'"{start}"*'] if start else [])])
        return connection.execute(sa.text(_SQLITE_MATCH), {"terms": wanted, "limit": limit, "word": f" {prefix}"}).all()

    if len(prefix) > INDEXED_PREFIX:
        recent = newest(prefix[:INDEXED_PREFIX], RECENT_TEXTS)
        ids = [row.rowid for row in recent if row.has_word]
        if len(ids) >= CANDIDATES or len(recent) < RECENT_TEXTS:
            return ids[:CANDIDATES]
    return [row.rowid for row in newest(prefix, CANDIDATES)]


def _match_postgresql(connection: sa.Connection, terms: Collection[str], prefix: str) -> Sequence[int]:
    wanted = " & ".join([*(f"'{term}'" for term in terms), *([f"'{prefix}':*"] if prefix else [])])
    ids = connection.scalars(sa.text(_POSTGRESQL_RECENT), {"terms": wanted, "limit": CANDIDATES}).all()
    if len(ids) == CANDIDATES:
        return ids
    return connection.scalars(sa.text(_POSTGRESQL_MATCH), {"terms": wanted, "limit": CANDIDATES}).all()
