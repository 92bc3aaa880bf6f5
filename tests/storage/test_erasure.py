"""What is left of a chat once it is deleted, and what must never be taken for a deletion."""

import asyncio
import random
import re
import time

import httpx
import pytest
import sqlalchemy as sa

from chat_app.backends.base import Choices
from chat_app.backends.errors import BackendError
from chat_app.backends.langchain.api import OWNER_KEY
from chat_app.backends.users import ANYONE, User
from chat_app.fold.messages import Prompt
from chat_app.search import indexing
from chat_app.storage import search_index
from chat_app.storage.database import Database
from chat_app.storage.marks import mark_run
from chat_app.storage.search_index import Entry, drop_deleted_words
from chat_app.threads import erasure
from chat_app.threads.attachments import Attachments
from chat_app.threads.deleted_elsewhere import DeletedElsewhere
from chat_app.threads.queue_store import FollowUp, QueueStore
from chat_app.threads.removal import Remover
from chat_app.threads.upkeep import CHECK_SECONDS, TEND_SECONDS, Upkeep
from tests.search.test_index import turn
from tests.support.clock import simulated
from tests.support.inprocess import InProcessGateway
from tests.support.stack import Stack

ANN, BOB = User("ann", owns_threads=True), User("bob", owns_threads=True)
DAY = 86400


class Site(Stack):
    """The stack with the parts that erase, in front of a gateway that other clients use too."""

    def __init__(self, database):
        self.gateway = InProcessGateway()
        super().__init__(self.gateway, database)

    def _start(self):
        super()._start()
        deleted = DeletedElsewhere(self.hub)
        self.log.on_settled += [indexing.index_run, mark_run, deleted.notice_run]
        self.remover = Remover(self.hub, self.dispatcher)
        self.upkeep = Upkeep(self.connection, Attachments(self.hub), deleted)

    async def chat(self, word, user=ANYONE):
        """A thread that has `word` in its log, its index, its queue and its choices."""
        thread = self.gateway.new_thread(word, metadata={OWNER_KEY: user.id})
        run, backend = thread.start_elsewhere(word), await self.backend(user)
        following = self.hub.follow(backend, thread.id, await backend.runner.status(thread.id, run.id)).task
        run.answer(word)
        await following
        await self.log.flush()
        unsent = QueueStore(self.database, user.id, thread.id)
        await unsent.add(FollowUp(Prompt("queued", word), Choices()))
        await unsent.keep_choices(Choices(word))
        return thread

    async def delete(self, thread, user=ANYONE):
        await self.remover.delete(await self.backend(user), thread.id)

    def delete_as_deerflow_does(self, thread):
        del self.gateway.threads[thread.id]
        runs = [run.record() for run in thread.runs.values()]
        self.gateway.on("GET", f"{thread.id}/runs$", lambda _: asyncio.sleep(0, httpx.Response(200, json=runs)))

    async def tend(self, seconds=3 * CHECK_SECONDS, users=(ANYONE,)):
        for _ in range(seconds // TEND_SECONDS):
            await self.upkeep.tend(users)
            await asyncio.sleep(TEND_SECONDS)

    def held(self, thread):
        """The rows, of whatever table, that name the thread or quote it."""

        def read(connection):
            tables = [name for name in sa.inspect(connection).get_table_names() if not name.startswith("search_terms")]
            rows = (
                (name, str(tuple(row)))
                for name in tables
                for row in connection.exec_driver_sql(f"SELECT * FROM {name}")
            )
            return {(name, row) for name, row in rows if thread.id in row or thread.state["title"] in row}

        return self.database.run_blocking(read)

    def content(self, thread):
        return {row for row in self.held(thread) if row[0] != "listed_threads"}


@pytest.fixture
def sqlite(tmp_path):
    return Database(None, tmp_path)


def test_erasure_knows_every_table_that_names_a_thread(sqlite):
    def naming(connection):
        inspector = sa.inspect(connection)
        columns = {name: [each["name"] for each in inspector.get_columns(name)] for name in inspector.get_table_names()}
        return {name for name in columns if "thread_id" in columns[name]}

    assert sqlite.run_blocking(naming) == {table.name for table in erasure.TABLES}


@simulated
async def test_deleting_erases_the_rows_of_that_chat_and_no_others(database):
    async with Site(database) as site:
        doomed, spared = await site.chat("puffin"), await site.chat("lantern")
        await site.tend(TEND_SECONDS)
        before = site.held(spared)
        assert {name for name, _ in before} >= {"runs", "batches", "search_texts", "follow_ups", "thread_choices"}
        await site.delete(doomed)
        assert (site.held(doomed), site.held(spared), list(site.gateway.threads)) == (set(), before, [spared.id])


@simulated
async def test_a_delete_whose_reply_is_lost_erases_the_log(sqlite):
    async def lose(proceed):
        proceed()
        raise httpx.ReadError("lost")

    async with Site(sqlite) as site:
        thread = await site.chat("puffin")
        site.gateway.on("DELETE", "", lose)
        await site.delete(thread)
        assert site.held(thread) == set()


@simulated
async def test_a_delete_that_is_retried_after_an_outage_erases_the_log(sqlite):
    async with Site(sqlite) as site:
        thread, outage = await site.chat("puffin"), []

        async def delete_and_go_down(proceed):
            proceed()
            outage.append(site.gateway.fail("*", "", httpx.ConnectError("down")))
            raise httpx.ReadError("lost")

        site.gateway.on("DELETE", "", delete_and_go_down)
        with pytest.raises(BackendError):
            await site.delete(thread)
        assert site.held(thread)
        outage[0]()
        await site.delete(thread)
        assert site.held(thread) == set()


@pytest.mark.parametrize(("method", "status"), [("*", 404), ("DELETE", 404), ("DELETE", 502)])
@simulated
async def test_a_delete_that_a_proxy_refuses_fails_and_erases_nothing(sqlite, method, status):
    async with Site(sqlite) as site:
        thread = await site.chat("puffin")
        before = site.held(thread)
        site.gateway.refuse(method, "", status)
        with pytest.raises(BackendError, match=str(status)):
            await site.delete(thread)
        assert site.held(thread) == before


@simulated
async def test_someone_elses_404_erases_nothing_of_the_owners(sqlite):
    async with Site(sqlite) as site:
        thread, _ = await site.chat("puffin", ANN), await site.chat("lantern", BOB)
        before = site.content(thread)
        await site.delete(thread, BOB)
        await site.remover.close()
        await QueueStore(sqlite, "bob", thread.id).keep_choices(Choices())
        await site.tend(users=[ANN, BOB])
        assert site.content(thread) > before


@pytest.mark.parametrize("stops_at_once", [False, True])
@simulated
async def test_what_another_tab_indexes_just_after_the_delete_is_erased_too(sqlite, stops_at_once):
    async with Site(sqlite) as site:
        thread = await site.chat("puffin")
        await site.delete(thread)
        indexing.index_turns(sqlite, "default", thread.id, [turn("late", "puffin")])
        await (site.remover.close() if stops_at_once else asyncio.sleep(60))
        assert site.held(thread) == set()


@simulated
async def test_a_chat_that_another_client_deletes_is_erased_without_being_opened(database):
    async with Site(database) as site:
        doomed, spared = await site.chat("puffin", ANN), await site.chat("lantern", ANN)
        await site.tend(TEND_SECONDS, [ANN])
        before = site.held(spared)
        await site.restart()
        del site.gateway.threads[doomed.id]
        await site.tend(2 * TEND_SECONDS, [ANN])
        assert (site.held(doomed), site.held(spared)) == (set(), before)


@simulated
async def test_a_chat_that_is_made_and_deleted_between_two_checks_is_erased(sqlite):
    async with Site(sqlite) as site:
        site.gateway.new_thread("Never opened here")
        await site.tend(TEND_SECONDS)
        thread = await site.chat("puffin")
        await site.tend(TEND_SECONDS)
        del site.gateway.threads[thread.id]
        await site.tend()
        assert site.held(thread) == set()


@simulated
async def test_a_users_only_chat_is_erased_where_the_backend_still_lists_its_runs(sqlite):
    async with Site(sqlite) as site:
        thread = await site.chat("puffin", ANN)
        site.delete_as_deerflow_does(thread)
        await site.tend(users=[ANN])
        assert site.held(thread) == set()


async def proxy_answers_404(site, thread, other):
    site.gateway.refuse("*", "", 404)


async def proxy_answers_404_for_the_thread(site, thread, other):
    site.gateway.refuse("*", thread.id, 404)


async def backend_restarts_empty_and_is_used(site, thread, other):
    site.gateway.reset()
    await site.chat("new", ANN)


async def backend_restarts_empty_and_a_client_makes_a_thread_of_an_old_id(site, thread, other):
    site.gateway.reset()
    site.gateway.threads[other.id], record = other, other.record()
    other.record = lambda: record | {"created_at": "2040-01-01T00:00:00+00:00"}


async def backend_is_pointed_at_a_copy_that_lacks_it(site, thread, other):
    site.connection.client.base_url = "http://staging.test"
    site.delete_as_deerflow_does(thread)


async def backend_is_swapped_used_and_swapped_back(site, thread, other):
    """The chat under test is on the backend that is in use only for a while."""
    await site.delete(thread, ANN)
    first, site.gateway.threads = site.gateway.threads, {}
    vars(thread).update(vars(await site.chat("puffin", ANN)))
    await site.tend(users=[ANN])
    site.gateway.threads = first


async def thread_gets_another_owner(site, thread, other):
    thread.metadata[OWNER_KEY] = "bob"
    ANN.owned.clear()


async def thread_is_missing_for_a_moment(site, thread, other):
    del site.gateway.threads[thread.id]
    await asyncio.sleep(CHECK_SECONDS)
    await site.tend(TEND_SECONDS, [ANN])
    site.gateway.threads[thread.id] = thread


@pytest.mark.parametrize(
    "happens",
    [
        proxy_answers_404,
        proxy_answers_404_for_the_thread,
        backend_restarts_empty_and_is_used,
        backend_restarts_empty_and_a_client_makes_a_thread_of_an_old_id,
        backend_is_pointed_at_a_copy_that_lacks_it,
        backend_is_swapped_used_and_swapped_back,
        thread_gets_another_owner,
        thread_is_missing_for_a_moment,
    ],
)
@simulated
async def test_a_chat_that_only_seems_deleted_keeps_its_log(sqlite, happens):
    async with Site(sqlite) as site:
        thread, other = await site.chat("puffin", ANN), await site.chat("lantern", ANN)
        await site.tend(TEND_SECONDS, [ANN])
        tables = sorted(name for name, _ in site.content(thread))
        await happens(site, thread, other)
        await site.tend(users=[ANN, BOB])
        assert sorted(name for name, _ in site.content(thread)) == tables


@simulated
async def test_checking_costs_one_request_however_many_chats_are_there_or_lost(sqlite):
    async with Site(sqlite) as site:
        for word in ("puffin", "lantern"):
            await site.chat(word)
        site.gateway.reset()
        await site.chat("new")
        await site.tend(CHECK_SECONDS)
        site.gateway.requests.clear()
        await site.tend(3 * CHECK_SECONDS)
        assert [path for _, path, _ in site.gateway.requests] == ["/api/threads/search"] * 3


@simulated
async def test_retention_takes_queued_messages_and_choices_too(database, monkeypatch):
    async with Site(database) as site:
        old, now = await site.chat("puffin"), time.time()
        monkeypatch.setattr(time, "time", lambda: now + 2 * DAY)
        recent = QueueStore(database, "default", "recent")
        await recent.add(FollowUp(Prompt("m", "lantern"), Choices()))
        await recent.keep_choices(Choices("deep"))
        await erasure.erase_before(site.log, now + DAY)
        assert not any("puffin" in row for _, row in site.held(old))
        assert (len(await recent.follow_ups()), await recent.choices()) == (1, Choices("deep"))


async def test_no_byte_of_a_deleted_chat_outlasts_a_clean_stop_even_after_a_crash(sqlite, tmp_path):
    """With this seed SQLite leaves copies of rows that it moved between pages, which `secure_delete` misses."""
    pick, threads = random.Random(2), [f"chat{number}q" for number in range(30)]

    def fill(connection):
        numbers = {thread: search_index.claim(connection, "ada", thread) for thread in threads}
        for number in range(1500):
            thread = pick.choice(threads)
            text = f"{thread} " * pick.randrange(1, 60) + f"{pick.choice('abcdefg')}{thread}"
            search_index.put(connection, "ada", numbers[thread], [Entry(f"{thread}-{number}", "", "answer", 0, text)])

    def left():
        return {each.decode() for path in tmp_path.iterdir() for each in re.findall(rb"chat\d+q", path.read_bytes())}

    sqlite.run_blocking(fill)
    sqlite.close(drop_deleted_words)
    async with Site(sqlite) as site:
        for thread in threads[3:]:
            await erasure.erase(site.hub, thread, None)
    sqlite.engine.dispose()
    assert left() > set(threads[:3])
    restarted = Database(None, tmp_path)
    restarted.run_blocking(lambda _: None)
    restarted.close(drop_deleted_words)
    assert left() == set(threads[:3])
