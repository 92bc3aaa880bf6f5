"""Search as a user meets it: the run log, the index and a backend that other clients use too."""

import asyncio
import math

import httpx
import pytest
import sqlalchemy as sa

from chat_app.backends.connection import Connection
from chat_app.backends.errors import Unavailable
from chat_app.backends.http.client import new_client
from chat_app.backends.users import ANYONE, User
from chat_app.fold.reducer import replay
from chat_app.redaction import Redactor
from chat_app.render.words import Query
from chat_app.runs.claims import Claims
from chat_app.runs.follower import FollowerContext
from chat_app.runs.hub import Hub
from chat_app.search import queries as searcher_module
from chat_app.search.indexing import index_run
from chat_app.search.queries import Progress, UserSearch
from chat_app.storage.database import Database, upgrade
from chat_app.storage.log import RunLog
from chat_app.threads.erasure import erase
from chat_app.threads.inspection import logged_events
from chat_app.threads.listing import Listing
from chat_app.threads.model import ThreadModel
from tests.support.clock import until
from tests.support.conversation import message
from tests.support.gateway import Gateway
from tests.support.stack import words


class App:
    def __init__(self, gateway, database):
        self.database = database
        self.hub = Hub(FollowerContext(RunLog(database, on_settled=[index_run]), Claims(database)))
        self.connection = Connection(
            new_client("http://backend.test", transport=httpx.ASGITransport(gateway)), Redactor([])
        )

    async def backend(self, user=ANYONE):
        return await self.connection.backend(user)

    async def searcher(self, user=ANYONE):
        return UserSearch(self.hub, await self.backend(user))

    async def find(self, typed, user=ANYONE):
        """As the palette does when it opens."""
        searcher = await self.searcher(user)
        await searcher.catch_up()
        found = await searcher.find(Query(typed))
        return sorted(hit.text for hit in found.threads + found.messages)

    async def open(self, thread):
        watch = ThreadModel(self.hub, self.backend, thread.id)
        await watch.refresh()
        await (await self.searcher()).index_opened(thread.id, watch.values.title, watch.turns, watch.has_older)
        return watch

    async def index_all(self):
        return [progress async for progress in (await self.searcher()).index_all()]

    async def log_run(self, thread, question, answer, finish="success", stored=True):
        """A run that passes through us."""
        run, backend = thread.start_elsewhere(question).echo(), await self.backend()
        record = await backend.runner.status(thread.id, run.id)
        run.say(answer) if stored else run.chunk("draft", answer)
        run.finish(finish)
        await self.hub.follow(backend, thread.id, record).task
        await self.hub.log.flush()
        return run

    async def indexed_texts(self):
        return await self.database.run(lambda db: db.scalars(sa.text("SELECT text FROM search_texts")).all())


@pytest.fixture
def gateway():
    with Gateway() as gateway:
        yield gateway


@pytest.fixture
async def app(gateway, database_url, tmp_path):
    app = App(gateway, Database(database_url, tmp_path))
    yield app
    await app.hub.close()
    app.database.engine.dispose()


def history_reads(gateway):
    return sum(path.endswith("messages/page") for _, path, _ in gateway.requests)


async def test_opening_indexes_every_page_once_and_then_only_what_is_new(app, gateway):
    thread = gateway.new_thread(turns=40)
    thread.store(message("human", "Question in secret", additional_kwargs={"hide_from_ui": True}), "hidden")
    assert await app.find("Question 1") == []
    await app.open(thread)
    assert (await app.find("Question 1"), await app.find("secret")) == (["Question 1"], [])

    thread.add_turn("Any puffins?", "Puffins, yes")
    before = history_reads(gateway)
    await app.open(thread)
    await app.open(thread)
    assert history_reads(gateway) - before == 2  # the page that each opening shows
    assert await app.find("puffins") == ["Any puffins?", "Puffins, yes"]


async def test_indexing_all_reports_progress_goes_past_a_failure_and_skips_what_is_current(app, gateway, monkeypatch):
    monkeypatch.setattr(searcher_module, "LIST_PAGE", 2)
    broken, *_ = [gateway.new_thread(turns=1) for _ in range(3)]
    mend = gateway.refuse("GET", f"{broken.id}/state", 500)
    assert await app.index_all() == [Progress(0, 0, 3), Progress(1, 1, 3), Progress(2, 1, 3), Progress(3, 1, 3)]
    assert await app.find("answer") == ["Answer 1"] * 2
    mend()
    assert await app.index_all() == [Progress(2, 0, 3), Progress(3, 0, 3)]
    assert await app.find("answer") == ["Answer 1"] * 3


async def test_what_another_client_deletes_replaces_or_renames_is_not_found(app, gateway, monkeypatch):
    deleted, regenerated, renamed = (gateway.new_thread(title) for title in ("Ferry one", "Two", "Ferry three"))
    await app.log_run(deleted, "Deleted?", "ferry gone")
    old = await app.log_run(regenerated, "Again?", "ferry before")
    assert await app.find("ferry") == ["Ferry one", "Ferry three", "ferry before", "ferry gone"]
    assert await app.find("before", User("someone-else")) == []

    del gateway.threads[deleted.id]
    gateway.on("GET", f"{deleted.id}/runs$", lambda _: asyncio.sleep(0, []))  # as DeerFlow answers
    monkeypatch.setattr(searcher_module, "NEWEST_THREADS", 1)
    renamed.state["title"] = "Ferry renamed"
    regenerated.rows, regenerated.state["messages"] = [], []
    again = {"input": {"messages": [message("human", "Again?")]}, "metadata": {"regenerate_from_run_id": old.id}}
    regenerated.start(again).answer("ferry after")
    assert await app.find("ferry") == ["Ferry renamed", "ferry after"]
    assert "ferry gone" not in await app.indexed_texts()

    gateway.refuse("GET", "/runs$", 503)
    with pytest.raises(Unavailable):
        await app.find("ferry")
    assert "ferry after" in await app.indexed_texts()


async def test_deleting_a_thread_and_retention_remove_its_text(app, gateway):
    deleted, kept = gateway.new_thread(), gateway.new_thread()
    await app.log_run(deleted, "ferry", "puffin")
    await app.log_run(kept, "tide", "lantern")
    await erase(app.hub, deleted.id, None)
    await app.hub.log.delete_before(0)
    assert sorted(await app.indexed_texts()) == ["A thread", "lantern", "tide"]
    await app.hub.log.delete_before(math.inf)
    assert await app.indexed_texts() == []


async def test_a_database_of_the_first_revision_opens_whole_and_becomes_searchable(app, gateway, tmp_path):
    thread, writer = gateway.new_thread(), App(gateway, Database(None, tmp_path / "writer"))
    first = await writer.log_run(thread, "When is the ferry?", "At noon")
    await writer.log_run(thread, "And back?", "Only the log has this", finish="interrupted", stored=False)
    with app.database.engine.begin() as old, writer.database.engine.begin() as source:
        upgrade(old, "0001")
        for name in ("runs", "batches"):
            table = sa.Table(name, sa.MetaData(), autoload_with=old)
            old.execute(table.insert(), [row._asdict() for row in source.execute(table.select())])

    assert await app.find("only the log") == ["Only the log has this"]
    assert await app.find("ferry") == ["When is the ferry?"]
    assert words((await app.open(thread)).turns) == [
        "When is the ferry?",
        "At noon",
        "And back?",
        "Only the log has this",
    ]
    assert await app.hub.log.events(first.id) == await writer.hub.log.events(first.id)


async def test_a_side_conversation_is_neither_listed_nor_found(app, gateway):
    gateway.new_thread("Tides", turns=1)
    gateway.new_thread("Tides aside", turns=2, metadata={"deerflow_sidecar": True})
    listing = Listing(app.hub, ANYONE.id)
    await listing.refresh(await app.backend())
    await app.index_all()
    assert [row.title for _, row in listing.entries()] == await app.find("tides") == ["Tides"]
    assert await app.find("question") == ["Question 1"]


async def test_what_a_later_run_takes_back_leaves_the_index_and_the_runs_export(app, gateway):
    thread, backend = gateway.new_thread(turns=1), await app.backend()
    first = await app.log_run(thread, "Tell", "Forbidden words")
    assert await app.find("forbidden") == ["Forbidden words"]
    run = thread.start_elsewhere("Take it back").echo()
    following = app.hub.follow(backend, thread.id, await backend.runner.status(thread.id, run.id))
    await until(lambda: run.listeners)
    *kept, forbidden, prompt = thread.state["messages"]
    thread.state["messages"] = kept
    run.publish(
        "updates", {"guard": {"messages": [message("remove", "", id=each["id"]) for each in (forbidden, prompt)]}}
    )
    run.say("Taken back")
    run.finish()
    await following.task
    await app.hub.log.flush()
    assert await app.find("forbidden") == []
    assert await app.find("take it") == ["Take it back"]
    events = await logged_events(app.hub.log, backend, thread.id, first.id)
    assert "Forbidden" not in repr(events)
    assert replay(events).turn.seq == len(events)
