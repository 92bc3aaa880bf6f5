import asyncio

import pytest

from chat_app.backends.base import Choices
from chat_app.backends.errors import BackendError
from chat_app.fold.messages import Attachment, Prompt
from chat_app.runs.claims import Claims
from chat_app.runs.follower import FollowerContext
from chat_app.runs.hub import Hub
from chat_app.storage.database import Database
from chat_app.storage.log import RunLog
from chat_app.threads import queue as queues
from chat_app.threads.dispatch import Dispatcher
from chat_app.threads.queue_store import FollowUp, QueueStore
from tests.support.questions import ask


class Desk:
    """One process of ours, and one thread of the gateway."""

    def __init__(self, database, gateway, backend):
        self.database, self.gateway, self.backend, self.thread = database, gateway, backend, gateway.new_thread()
        self.start()

    def start(self):
        self.hub = Hub(FollowerContext(RunLog(self.database), Claims(self.database)))
        self.queues = queues.Queues(self.hub, Dispatcher(self.hub))
        self.queue = self.queues.of(self.backend.user.id, self.thread.id)

    async def close(self):
        for task in list(self.queues.working):
            task.cancel()
        await self.hub.close()

    async def submit(self, *texts):
        return [await self.queue.submit(self.backend, FollowUp(Prompt(text, text), Choices())) for text in texts]

    async def next_run(self):
        return await asyncio.to_thread(self.gateway.next_run)

    async def at_rest(self):
        """What has run and what is queued, once the queue has done all that it will."""
        await asyncio.wait_for(asyncio.gather(*self.queues.working), 15)
        queued = await self.queue.store.follow_ups()
        return [run.text for run in self.thread.runs.values()], [item.prompt.text for item in queued]


@pytest.fixture
async def desk(tmp_path, gateway, backend, monkeypatch):
    monkeypatch.setattr(queues, "RETRY_SECONDS", 0.01)
    desk = Desk(Database(None, tmp_path), gateway, backend)
    yield desk
    await desk.close()


async def test_follow_ups_go_in_order_and_once_however_often_they_are_submitted(desk):
    assert await desk.submit("a", "b", "a", "c", "b") == [True, False, True, False, False]
    for _ in "abc":
        (await desk.next_run()).answer("Done")
    await desk.submit("b")
    assert await desk.at_rest() == (["a", "b", "c"], [])


@pytest.mark.parametrize("end", [lambda run: run.finish("interrupted"), lambda run: run.finish("error"), ask])
async def test_after_a_stop_a_failure_or_a_question_they_wait_until_the_users_next_run_succeeds(desk, end):
    await desk.submit("a", "b")
    end((await desk.next_run()).echo())
    assert await desk.at_rest() == (["a"], ["b"])
    assert await desk.submit("instead") == [True]
    (await desk.next_run()).answer("Done")
    await desk.next_run()
    assert await desk.at_rest() == (["a", "instead", "b"], [])


async def test_one_that_is_being_edited_holds_its_place(desk):
    await desk.submit("a", "b", "c", "d")
    await desk.queue.edit(desk.backend, "b", True)
    await desk.queue.remove(desk.backend, "c")
    (await desk.next_run()).answer("Done")
    assert await desk.at_rest() == (["a"], ["b", "d"])
    with pytest.raises(BackendError, match="empty"):
        await desk.queue.edit(desk.backend, "b", False, " ")
    await desk.queue.edit(desk.backend, "b", False, "better")
    (await desk.next_run()).answer("Done")
    assert await desk.at_rest() == (["a", "better", "d"], [])
    with pytest.raises(BackendError, match="no longer in the queue"):
        await desk.queue.remove(desk.backend, "b")


async def test_one_that_the_backend_refuses_stays_with_the_reason_until_it_is_sent_by_hand(desk):
    await desk.submit("a", "b")
    relent = desk.gateway.refuse("POST", "/runs$", 400, "No such model")
    (await desk.next_run()).answer("Done")
    assert await desk.at_rest() == (["a"], ["b"])
    assert "No such model" in (await desk.queue.store.follow_ups())[0].problem
    relent()
    await desk.queue.send_now(desk.backend, "b")
    assert await desk.at_rest() == (["a", "b"], [])


async def test_a_message_waits_for_another_clients_run_and_outlasts_a_restart(desk):
    other = desk.thread.start_elsewhere("theirs")
    assert await desk.submit("mine") == [False]
    await desk.close()
    other.answer("Done")
    desk.start()
    await desk.queues.resume(desk.backend)
    assert await desk.at_rest() == (["theirs", "mine"], [])


async def test_a_full_queue_refuses(desk, monkeypatch):
    monkeypatch.setattr(queues, "MAX_QUEUED", 1)
    await desk.submit("a", "b")
    with pytest.raises(BackendError, match="queue is full"):
        await desk.submit("c")


async def test_rows_belong_to_one_user_and_one_thread(database_url, tmp_path):
    database = Database(database_url, tmp_path)
    mine, theirs, elsewhere = (
        QueueStore(database, "me", "t1"),
        QueueStore(database, "you", "t1"),
        QueueStore(database, "me", "t2"),
    )
    item = FollowUp(Prompt("m1", "nul \0 港", (Attachment("a.txt", 1, "/a.txt"),)), Choices("deep", "pro"))
    for store in (mine, elsewhere):
        await store.add(item)
        await store.keep_choices(Choices("quick"))
        await store.keep_choices(item.choices)
    await theirs.remove("m1")
    assert (await theirs.follow_ups(), await theirs.choices()) == ([], None)
    assert (await mine.follow_ups(), await mine.choices()) == ([item], item.choices)
    await mine.remove("m1")
    assert (await mine.follow_ups(), await elsewhere.follow_ups()) == ([], [item])
    database.engine.dispose()
