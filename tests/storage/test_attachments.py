"""Attached files, on the built-in backend and on a stand-in for DeerFlow."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from chat_app.backends.base import Choices
from chat_app.backends.errors import BackendError, NotFound
from chat_app.backends.http.transport import Transport
from chat_app.backends.users import ANYONE, User
from chat_app.fold.messages import Attachment, Prompt
from chat_app.storage.database import Database, DatabaseError
from chat_app.storage.schema import unsent_files
from chat_app.threads.attachments import UNSENT_SECONDS, Attachments
from chat_app.threads.queue_store import FollowUp, QueueStore
from chat_app.threads.removal import Remover
from tests.released.stores import built_in
from tests.support.conversation import new_id
from tests.support.gateway import Gateway
from tests.support.stack import Stack
from tests.support.uploads import serve_uploads
from tests.threads.test_uploads import chunks

ANN = User("ann", owns_threads=True)


class Draft:
    """One user's composer in one chat, which is new until its first message."""

    def __init__(self, stack, backend, folder):
        self.stack, self.backend, self.folder = stack, backend, folder
        self.attachments, self.thread, self.is_new = Attachments(stack.hub), new_id(), True
        self.queue = QueueStore(stack.database, backend.user.id, self.thread)

    async def attach(self, name, content=None):
        file = Attachment(name, 1)
        return await self.attachments.upload(self.backend, self.thread, file, content or chunks(b"x"), self.is_new)

    async def remove(self, name):
        await self.attachments.remove(self.backend, self.thread, name)

    async def send(self, *files, removed=(), queued=False, meanwhile=None):
        prompt = Prompt(new_id(), "Read", files)
        async with self.attachments.sending(self.backend, self.thread, files, removed) as delete_removed:
            await self.backend.threads.create(self.thread, "Read")
            await delete_removed()
            if meanwhile:
                await meanwhile()
            await (self.queue.add(FollowUp(prompt, Choices())) if queued else self.run(prompt))
        self.is_new = False

    async def run(self, prompt):
        await self.stack.send(self.thread, prompt)
        await asyncio.gather(*(run.task for run in self.stack.hub.runs_of(self.thread)))

    async def wait(self, seconds):
        older = unsent_files.update().values(at=unsent_files.c.at - seconds)
        await self.stack.database.run(lambda db: db.execute(older))
        await self.attachments.expire(self.backend)

    @property
    def stored(self):
        return sorted(path.name for path in self.folder.glob("files/*/uploads/*"))

    async def chats(self):
        return [each.id for each in await self.backend.threads.summaries(10)]

    async def rows(self):
        return await self.stack.database.run(lambda db: db.execute(unsent_files.select()).all())


@pytest.fixture
def drafting(tmp_path):
    @asynccontextmanager
    async def open_draft(user=ANYONE, database=None):
        async with built_in(tmp_path) as transport, Stack(transport, database or Database(None, tmp_path)) as stack:
            yield Draft(stack, await stack.backend(user), tmp_path)

    return open_draft


async def test_a_file_that_a_message_uses_stays_whatever_a_copy_of_the_tab_does(drafting):
    async with drafting() as draft:
        await draft.send(await draft.attach("sent.txt"))
        await draft.send(await draft.attach("queued.txt"), queued=True)
        await draft.attach("unsent.txt")
        for name in ("sent.txt", "queued.txt", "unsent.txt"):
            await draft.remove(name)
        await draft.send(removed=["sent.txt", "queued.txt"])
        await draft.wait(2 * UNSENT_SECONDS)
        assert draft.stored == ["queued.txt", "sent.txt"]

        (queued,) = await draft.queue.follow_ups()
        await draft.run(queued.prompt)
        await draft.queue.remove(queued.prompt.id)
        await draft.remove("queued.txt")
        assert (draft.stored, await draft.rows()) == (["queued.txt", "sent.txt"], [])


async def test_a_removal_during_the_send_waits_for_it_on_any_replica(drafting, database):
    async with drafting(database=database) as draft:
        file, removals = await draft.attach("a.txt"), []
        other = draft.attachments
        if database.shared:
            replica = Stack(None, database)
            replica._start()
            other = Attachments(replica.hub)

        async def remove_in_another_tab():
            removals.append(asyncio.create_task(other.remove(draft.backend, draft.thread, "a.txt")))
            await asyncio.wait(removals, timeout=0.3)

        await draft.send(file, meanwhile=remove_in_another_tab)
        await removals[0]
        assert (draft.stored, await draft.chats()) == (["a.txt"], [draft.thread])


async def test_a_file_that_was_sent_while_the_database_was_down_stays(drafting, monkeypatch):
    async def down(_):
        raise DatabaseError("down")

    async with drafting() as draft:
        earlier = await draft.attach("earlier.txt")
        with monkeypatch.context() as patch:
            patch.setattr(draft.stack.database, "run", down)
            await draft.send(earlier, await draft.attach("during.txt"), removed=["other.txt"])
        await draft.wait(2 * UNSENT_SECONDS)
        assert (draft.stored, await draft.rows()) == (["during.txt", "earlier.txt"], [])


@pytest.mark.parametrize("user", [ANYONE, ANN], ids=["anyone", "signed in"])
async def test_a_message_whose_file_is_gone_is_refused_by_name(drafting, user):
    async with drafting(user) as draft:
        file = await draft.attach("a.txt")
        await draft.remove("a.txt")
        with pytest.raises(BackendError, match=r"a\.txt: This file is no longer on the server"):
            await draft.send(file)
        assert await draft.chats() == []
        await draft.send(await draft.attach("a.txt"))
        assert (draft.stored, await draft.chats()) == (["a.txt"], [draft.thread])


@pytest.mark.parametrize("user", [ANYONE, ANN], ids=["anyone", "signed in"])
async def test_files_that_are_never_sent_go_in_time_and_leave_no_chat(drafting, user, tmp_path):
    async with drafting(user) as draft:
        await draft.attach("first.txt")
        await draft.wait(UNSENT_SECONDS - 60)
        await draft.attach("second.txt")
        assert draft.stored == ["first.txt", "second.txt"]
        await draft.wait(120)
        assert draft.stored == ["second.txt"]
        await draft.wait(UNSENT_SECONDS)
        assert (list(tmp_path.glob("files/*")), await draft.chats(), await draft.rows()) == ([], [], [])


async def test_the_files_of_a_removed_queued_message_and_of_an_abandoned_draft_go_but_their_chat_stays(drafting):
    async with drafting() as draft:
        await draft.attach("left in another tab.txt")
        await draft.send()
        await draft.wait(2 * UNSENT_SECONDS)
        await draft.send(await draft.attach("queued.txt"), queued=True)
        await draft.queue.remove((await draft.queue.follow_ups())[0].prompt.id)
        await draft.wait(2 * UNSENT_SECONDS)
        assert (draft.stored, await draft.chats()) == ([], [draft.thread])


async def test_an_empty_chat_that_another_client_made_stays(drafting):
    async with drafting() as draft:
        await draft.backend.threads.create(draft.thread, "Made elsewhere")
        draft.is_new = False
        await draft.attach("a.txt")
        await draft.remove("a.txt")
        assert (draft.stored, await draft.chats()) == ([], [draft.thread])


async def test_an_upload_that_is_cancelled_leaves_no_chat(drafting):
    async def cancelled():
        raise EOFError
        yield

    async with drafting(ANN) as draft:
        with pytest.raises(EOFError):
            await draft.attach("a.txt", cancelled())
        assert (await draft.chats(), await draft.rows()) == ([], [])


async def test_an_upload_that_arrives_after_its_chat_was_deleted_is_not_kept(drafting):
    async with drafting() as draft:

        async def late():
            await Remover(draft.stack.hub, draft.stack.dispatcher).delete(draft.backend, draft.thread)
            yield b"x"

        await draft.send()
        with pytest.raises(NotFound):
            await draft.attach("a.txt", late())
        assert draft.stored == []


@asynccontextmanager
async def on_deerflow(tmp_path):
    with Gateway() as gateway:
        async with Stack(Transport(), Database(None, tmp_path)) as stack:
            stack.connection.client.base_url = gateway.url
            yield gateway, serve_uploads(gateway), Draft(stack, await stack.backend(), tmp_path)
            await stack.connection.client.aclose()


async def test_deerflow_which_deletes_files_only_with_a_thread_is_given_one_to_delete(tmp_path):
    async with on_deerflow(tmp_path) as (gateway, _, draft):
        await draft.attach("a.txt")
        await draft.attach("b.txt")
        with pytest.raises(NotFound):
            await draft.remove("a.txt")
        assert gateway.threads == {}
        await draft.wait(2 * UNSENT_SECONDS)
        assert ("DELETE", f"/api/threads/{draft.thread}", None) in gateway.requests
        assert (gateway.threads, await draft.rows()) == ({}, [])


async def test_a_proxys_404_does_not_make_a_used_file_or_a_full_chat_look_unused(tmp_path):
    async with on_deerflow(tmp_path) as (gateway, stored, draft):
        await draft.attach("a.txt")
        thread = gateway.new_thread(thread_id=draft.thread, turns=1)
        thread.rows[0]["content"]["additional_kwargs"]["files"] = [{"filename": "a.txt", "size": 1}]
        relent = gateway.refuse("GET", "/(runs|state)$", 404)
        await draft.wait(2 * UNSENT_SECONDS)
        relent()
        await draft.wait(0)
        assert (list(stored), list(gateway.threads), await draft.rows()) == (["a.txt"], [thread.id], [])
