import pytest

from chat_app.fold.messages import Prompt
from chat_app.fold.thread import Thread, with_logged
from chat_app.fold.transcript import turns_of
from chat_app.render.words import Query
from chat_app.runs.run_file import load_run
from chat_app.search.queries import UserSearch
from chat_app.storage import schema
from chat_app.threads.listing import Listing
from chat_app.threads.queue_store import QueueStore
from chat_app.threads.whole import load_whole
from tests.released import chats
from tests.released.stores import FOLDER, check_rows, opened, thread_ids
from tests.render.replay.helpers import replay_of
from tests.support.stack import rows_of, settled, words


async def check_transcripts(stack, expected):
    backend = await stack.backend()
    threads = await thread_ids(backend)
    assert threads.keys() == expected.keys()
    for title, thread_id in threads.items():
        with_backend = (await load_whole(stack.hub, backend, thread_id)).turns
        log_alone = turns_of(with_logged(Thread(), await stack.log.turns("default", thread_id, None, ())))
        for turns in (with_backend, log_alone):
            check_rows(rows_of(turns, opened=True), expected[title])
            assert [turn.status for turn in turns] == chats.STATUSES[title]


@pytest.mark.parametrize("store", chats.CHATS)
async def test_every_message_shows_from_the_summaries_and_from_the_events(store, tmp_path, database_url):
    async with opened(store, tmp_path, database_url) as stack:
        await check_transcripts(stack, chats.CHATS[store])
        await stack.database.run(lambda db: db.execute(schema.runs.update().values(summary=None)))
        await check_transcripts(stack, chats.CHATS[store])


@pytest.mark.parametrize("store", chats.CHATS)
async def test_pins_marks_queues_choices_and_search_hits_are_kept(store, tmp_path, database_url):
    async with opened(store, tmp_path, database_url) as stack:
        backend, listing = await stack.backend(), Listing(stack.hub, "default")
        searcher = UserSearch(stack.hub, backend)
        await listing.refresh(backend)
        await searcher.catch_up()  # of titles only
        assert {row.title for _, row in listing.entries()} == chats.CHATS[store].keys()
        for _, row in listing.entries():
            assert (row.pinned, row.mark) == (row.title in chats.PINNED, chats.MARKS.get(row.title, ""))

            unsent = QueueStore(stack.database, "default", row.key)
            prompts = [each.prompt for each in await unsent.follow_ups()]
            queued = [(each.text, [file.name for file in each.files]) for each in prompts]
            assert queued == chats.QUEUED.get(row.title, [])
            assert (await unsent.choices()).mode == chats.MODES.get(row.title, "pro")

            word, said = chats.FOUND[row.title]
            found = await searcher.find(Query(word))
            assert any(hit.thread_id == row.key and hit.text.startswith(said) for hit in found.messages)
            assert found.titles[row.key] == row.title


async def test_the_built_in_backends_files_are_served(tmp_path):
    async with opened("built_in", tmp_path) as stack:
        backend = await stack.backend()
        stored = [path for path in (FOLDER / "built_in" / "files").rglob("*") if path.is_file()]
        assert len(stored) == 6
        for path in stored:
            files = backend.files(path.parts[-3])
            head = await files.head(f"/mnt/user-data/{path.parent.name}/{path.name}", 10_000)
            assert head.data == path.read_bytes()


async def test_the_built_in_agent_goes_on_from_its_checkpoint(tmp_path):
    async with opened("built_in", tmp_path) as stack:
        backend = await stack.backend()
        thread_id = (await thread_ids(backend))["Interest report"]
        before = (await backend.threads.checkpoint(thread_id)).messages
        await stack.send(thread_id, Prompt("next", "One more thing"))
        turns = await settled(await stack.open(thread_id))
        assert (words(turns)[-2], turns[-1].status) == ("One more thing", "succeeded")
        assert len(before) > 15
        assert (await backend.threads.checkpoint(thread_id)).messages[:-2] == before


def test_an_exported_run_plays_to_its_end():
    run = load_run(FOLDER / "run.jsonl")
    assert len(run.events) == run.expected
    replay = replay_of(run.events)
    replay.opened = frozenset(row.key for row in replay.rows_at(run.expected))
    check_rows(replay.rows_at(run.expected), chats.SUBTASKS)
