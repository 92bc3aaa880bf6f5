"""What goes into the full-text index, and when."""

import logging
import re
import time
from collections.abc import Iterable, Iterator, Sequence

import msgspec
import sqlalchemy as sa

from chat_app.backends.base import ThreadSummary
from chat_app.fold.messages import Message, Prompt
from chat_app.fold.text import joined
from chat_app.fold.turn import Turn
from chat_app.render.words import cleaned
from chat_app.storage.database import Database
from chat_app.storage.log import RunKey
from chat_app.storage.schema import runs
from chat_app.storage.search_index import Entry, backlog, claim, put, texts, threads, titles_of

MAX_MESSAGE_CHARS = 1_000_000
# So that the run log never waits long for SQLite's one writer.
TURNS_PER_WRITE = 50
# A tsvector's size is limited, and ranking reads every candidate's text.
PART = re.compile(r".{1,12000}(?: |$)|.{1,12000}")
MARKDOWN = re.compile(
    r"!?\[(?:citation:)?([^\[\]\n]*)\]\([^()\s]*\)|\*\*([^*\n]+)\*\*|^```\w*|`|^#{1,6} |^[-|: ]{3,}$", re.MULTILINE
)

logger = logging.getLogger(__name__)


def index_run(connection: sa.Connection, key: RunKey, turn: Turn) -> None:
    """Never fails the write that it is part of. What it misses is indexed when the thread is next opened."""
    try:
        with connection.begin_nested():
            thread = claim(connection, key.user_id, key.thread_id)
            if turn.replaces:
                replaced = texts.c.run_id.in_(turn.replaces) | texts.c.message_id.in_(turn.replaces)
                connection.execute(texts.delete().where(texts.c.thread == thread, replaced))
                _mark(connection, thread, complete_through="", updated_at=0)  # the backend may yet roll this back
            if turn.retracted:
                retracted = texts.c.message_id.in_(turn.retracted) & (texts.c.kind == "answer")
                connection.execute(texts.delete().where(texts.c.thread == thread, retracted))
            entries = [*_entries(turn, time.time()), *_title(turn.values.title or "", turn.started_at)]
            put(connection, key.user_id, thread, entries)
    except Exception as error:
        logger.warning("Run %s could not be indexed for search (%s)", key.run_id, type(error).__name__)


def index_backlog(connection: sa.Connection, user_id: str) -> bool:
    """Indexes some of the user's runs from before the index. Returns whether there were any."""
    waiting = sa.select(runs).join(backlog, backlog.c.run_id == runs.c.run_id).where(runs.c.user_id == user_id)
    rows = connection.execute(waiting.order_by(runs.c.started_at).limit(TURNS_PER_WRITE)).all()
    for row in rows:
        connection.execute(backlog.delete().where(backlog.c.run_id == row.run_id))
        index_run(connection, RunKey(user_id, row.thread_id, row.run_id), msgspec.json.decode(row.summary, type=Turn))
    return bool(rows)


def index_titles(database: Database, user_id: str, summaries: Sequence[ThreadSummary]) -> None:
    """It blocks."""
    held = database.run_blocking(lambda db: titles_of(db, user_id, [each.id for each in summaries]))

    def write(thread_id: str, entry: Entry) -> None:
        database.run_blocking(lambda db: put(db, user_id, claim(db, user_id, thread_id), [entry]))

    for summary in reversed(summaries):
        for entry in _title(summary.title, summary.updated_at):
            if not summary.hidden and held.get(summary.id) != entry.text:
                write(summary.id, entry)


def complete_through(connection: sa.Connection, user_id: str, thread_id: str) -> str:
    mine = sa.and_(threads.c.thread_id == thread_id, threads.c.user_id == user_id)
    return connection.scalar(sa.select(threads.c.complete_through).where(mine)) or ""


def indexed_versions(connection: sa.Connection, user_id: str) -> dict[str, float]:
    rows = connection.execute(sa.select(threads.c.thread_id, threads.c.updated_at).where(threads.c.user_id == user_id))
    return {row.thread_id: row.updated_at for row in rows}


def index_thread(
    database: Database, user_id: str, thread_id: str, title: str, turns: Sequence[Turn], updated_at: float = 0
) -> None:
    """Makes the index hold these turns, which are the whole thread, and no others. It blocks."""
    shown = {"", *(key for turn in turns for key in turn.order)}

    def prune(connection: sa.Connection) -> None:
        thread = claim(connection, user_id, thread_id)
        held = connection.execute(sa.select(texts.c.id, texts.c.message_id).where(texts.c.thread == thread))
        if gone := [{"gone": row.id} for row in held if row.message_id not in shown]:
            connection.execute(texts.delete().where(texts.c.id == sa.bindparam("gone")), gone)
        put(connection, user_id, thread, _title(title, updated_at))

    database.run_blocking(prune)
    index_turns(database, user_id, thread_id, turns, updated_at)


def index_turns(database: Database, user_id: str, thread_id: str, turns: Sequence[Turn], updated_at: float = 0) -> None:
    """Adds the turns that follow all that is indexed. It blocks."""
    settled = [turn for turn in turns if turn.order and not turn.active]
    version = {} if any(turn.active for turn in turns) else {"updated_at": updated_at}
    for start in range(0, len(settled), TURNS_PER_WRITE):

        def write(connection: sa.Connection, start: int = start) -> None:
            batch, thread = settled[start : start + TURNS_PER_WRITE], claim(connection, user_id, thread_id)
            entries = [entry for turn in batch for entry in _entries(turn, updated_at or time.time())]
            put(connection, user_id, thread, entries)
            _mark(
                connection,
                thread,
                complete_through=batch[-1].order[-1],
                **(version if batch[-1] is settled[-1] else {}),
            )

        database.run_blocking(write)


def _mark(connection: sa.Connection, thread: int, **values: object) -> None:
    connection.execute(threads.update().where(threads.c.id == thread).values(values))


def _title(title: str, at: float) -> list[Entry]:
    return [Entry("", "", "title", at or time.time(), part) for part in _parts(title)[:1]]


def _entries(turn: Turn, otherwise_at: float) -> Iterator[Entry]:
    at = turn.started_at or (turn.prompt and turn.prompt.at) or otherwise_at
    for message in (turn.messages[key] for key in turn.order):
        kind = "question" if isinstance(message, Prompt) else "answer"
        yield from (Entry(message.id, turn.run_id, kind, at, part) for part in _parts("\n".join(_said(message))))


def _said(message: Message) -> Iterable[str]:
    """What a reader sees of it: no reasoning, tool calls or results."""
    if isinstance(message, Prompt):
        if message.answers and message.id.startswith("resume-"):  # decisions on tool calls, with their arguments
            return []
        return [message.text.partition("\n[values: ")[0] if message.answers else message.text]
    asked = [call.result.question.text for call in message.calls if call.result and call.result.question]
    return [MARKDOWN.sub(r"\1\2", text[:MAX_MESSAGE_CHARS]) for text in (joined(message.text), *asked)]


def _parts(text: str) -> list[str]:
    return [part.strip() for part in PART.findall(" ".join(cleaned(text[:MAX_MESSAGE_CHARS]).split()))]
