import asyncio
import stat
import time
from contextlib import contextmanager

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from chat_app.backends.users import User
from chat_app.fold import events as ev
from chat_app.runs.recorder import Recorder
from chat_app.storage import schema
from chat_app.storage.database import Database, DatabaseError
from chat_app.storage.log import RunKey
from chat_app.threads.erasure import erase
from tests.runs.chats import Chat
from tests.support.clock import idle, simulated, until
from tests.support.conversation import call, message, result
from tests.support.stack import rows_of, scratch_database


@contextmanager
def disk_full(database):
    def refuse(_connection, _cursor, statement, *_):
        if statement.startswith(("INSERT", "UPDATE")):
            raise OSError("No space left on device")

    sa.event.listen(database.engine, "before_cursor_execute", refuse)
    try:
        yield
    finally:
        sa.event.remove(database.engine, "before_cursor_execute", refuse)


async def stopped_answer(chat, text="Only in the log"):
    run = (await chat.send("Hello")).echo()
    run.chunk(f"a-{run.id}", text)
    await chat.stop()
    await chat.stack.log.flush()
    return run


@simulated
async def test_the_files_are_private_and_keep_nothing_of_a_deleted_thread(tmp_path):
    folder = tmp_path / "data"
    async with Chat(database=Database(None, folder)) as chat:
        await stopped_answer(chat)
        assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        await erase(chat.stack.hub, chat.thread.id, None)
        assert await chat.stack.logged_bytes() == b""
    chat.stack.database.engine.dispose()
    assert not any(b"Only in the log" in path.read_bytes() for path in folder.iterdir())


def test_the_migrations_arrive_at_the_schema():
    def ours(name, kind, _):
        return kind != "table" or name in schema.metadata.tables

    def differences(connection):
        return compare_metadata(MigrationContext.configure(connection, opts={"include_name": ours}), schema.metadata)

    assert scratch_database().run_blocking(differences) == []


def test_a_database_from_a_newer_version_is_left_alone(tmp_path):
    Database(None, tmp_path).run_blocking(lambda db: db.execute(sa.text("UPDATE alembic_version SET version_num='z'")))
    with pytest.raises(DatabaseError, match="newer version"):
        Database(None, tmp_path).run_blocking(lambda _: None)


@simulated
async def test_events_are_numbered_without_holes_and_tell_the_whole_run():
    async with Chat(turns=1) as chat:
        began = time.time()
        run = (await chat.send("List it")).echo()
        run.say("Looking", step := call("ls", path="/"))
        run.commit(result(step, "Error: no such folder"))
        run.finish("error")
        await chat.settled()
        events, _ = await chat.stack.log.events(run.id)
        assert [(event.run_id, event.seq) for event in events] == [(run.id, n + 1) for n in range(len(events))]
        assert all(began <= event.at <= time.time() for event in events)
        assert events[0].change.baseline == chat.watch.turns[0].order
        story = [ev.RunStarted, ev.UserMessageCreated, ev.MessageDelta, ev.CallStarted, ev.ArgumentDelta]
        story += [ev.CallFinished, ev.RunFailed]
        assert [type(event.change) for event in events if type(event.change) in story] == story


def test_the_log_grows_with_the_text_and_not_with_snapshots_or_the_past():
    @simulated
    async def size(chars, snapshots=0):
        async with Chat() as chat:
            chat.thread.add_turn("Earlier", "long " * 100 * snapshots)
            run = (await chat.send("Write")).echo()
            run.modes, run.window = [*run.modes, "values"], 10_000
            reply = run.say("x" * chars, size=100)
            for _ in range(snapshots):
                run.commit(reply, history=False)
            run.finish()
            await chat.settled()
            return len(await chat.stack.logged_bytes())

    small = size(2000)
    assert size(2000, snapshots=50) < small * 1.05
    assert small * 5 < size(20_000) < small * 10


@simulated
async def test_deleting_a_thread_drops_what_was_not_yet_written_and_spares_other_threads():
    async with Chat() as chat:
        await stopped_answer(chat, "Spared")
        chat.thread = chat.gateway.new_thread()
        (await chat.send("Doomed")).echo()
        await erase(chat.stack.hub, chat.thread.id, None)
        kept = await chat.stack.logged_bytes()
        assert (b"Spared" in kept, b"Doomed" in kept, chat.stack.hub.live) == (True, False, {})


@simulated
async def test_retention_drops_old_runs_and_the_backends_record_stands_in():
    async with Chat() as chat:
        await stopped_answer(chat, "Old part")
        await stopped_answer(chat, "New part")
        await chat.stack.log.delete_before(chat.turn.started_at)
        assert b"Old part" not in await chat.stack.logged_bytes()
        await chat.restart()
        assert (chat.statuses, chat.words) == (["stopped"] * 2, ["Hello", "Hello", "New part"])


@simulated
async def test_a_run_is_not_shown_to_the_next_owner_of_its_threads_id():
    async with Chat() as chat:
        backend = await chat.stack.backend(User("ann"))
        run = chat.thread.start_elsewhere("Private").echo()
        chat.stack.hub.follow(backend, chat.thread.id, await backend.runner.status(chat.thread.id, run.id))
        await idle()
        for _ in ("unwritten", "written"):
            assert len(await chat.stack.log.turns("ann", chat.thread.id, None, ())) == 1
            assert await chat.stack.log.turns("bob", chat.thread.id, None, ()) == []
            await chat.stack.log.flush()


@simulated
async def test_with_an_unwritable_log_chat_goes_on_says_so_and_catches_up():
    async with Chat() as chat:
        with disk_full(chat.stack.database):
            await stopped_answer(chat)
            await chat.exchange("Still there?", "Yes")
            assert chat.stack.log.trouble == "No space left on device"
            chat.watch = await chat.stack.open(chat.thread.id)
            assert chat.words == ["Hello", "Only in the log", "Still there?", "Yes"]
        await until(lambda: not chat.stack.log.trouble)
        await chat.reloads_the_same("partial")


@simulated
async def test_a_run_taken_up_again_while_the_log_is_unwritable_loses_nothing():
    async with Chat(window=4) as chat:
        run = (await chat.send("Count")).echo()
        await chat.stack.log.flush()
        with disk_full(chat.stack.database):
            for number in range(9):
                run.chunk("a1", str(number))
                await idle()
            restore = chat.gateway.refuse("GET", "/stream", 401)
            chat.gateway.cut_streams()
            await until(lambda: not chat.stack.hub.live)
            restore()
            run.chunk("a1", "9")
            await until(lambda: chat.words == ["Count", "0123456789"])
        await chat.stop()
        await chat.reloads_the_same()


@simulated
async def test_a_data_folder_that_cannot_be_made_does_not_stop_chat(tmp_path):
    (tmp_path / "data").write_text("a file is in the way")
    async with Chat(database=Database(None, tmp_path / "data")) as chat:
        await stopped_answer(chat)
        assert "exists" in chat.stack.log.trouble
        (tmp_path / "data").unlink()
        await until(lambda: not chat.stack.log.trouble)
        await chat.reloads_the_same("partial")


@pytest.mark.parametrize("junk", [b"\x00\xff", b'[[1,{"kind":"FromTheFuture"}]]', b'{"run_id":"\xff"}'])
@simulated
async def test_a_damaged_row_costs_no_more_than_it_held(junk):
    async with Chat() as chat:
        await stopped_answer(chat)
        await chat.stack.database.run(lambda db: db.execute(schema.runs.update().values(summary=junk)))
        await chat.reloads_the_same()
        await chat.stack.database.run(lambda db: db.execute(schema.batches.update().values(events=junk)))
        await chat.restart()
        assert (chat.statuses, chat.words, chat.stack.log.trouble) == (["stopped"], ["Hello"], "")


@simulated
async def test_a_live_run_with_a_damaged_log_is_followed_to_its_end():
    async with Chat(turns=1) as chat:
        run = (await chat.send("Count")).echo()
        run.chunk("a1", "1 ")
        await asyncio.sleep(1)
        await chat.stack.database.run(lambda db: db.execute(schema.batches.update().values(events=b"junk")))
        await chat.restart()
        await asyncio.sleep(3)
        run.chunk("a1", "2 ")
        await until(lambda: chat.words[2:] == ["Count", "1 2 "])
        await chat.stop()
        await chat.reloads_the_same()


@simulated
async def test_secrets_of_tools_reach_neither_log_nor_rows_but_prompt_and_answer_are_untouched():
    async with Chat(secrets=["blue-heron"]) as chat:
        published = []
        with chat.stack.hub.threads.listening(chat.thread.id, published.append):
            run = (await chat.send("Use password=mine")).echo()
            run.chunk("hidden", "Scratch ", additional_kwargs={"hide_from_ui": True})
            run.chunk("hidden", "notes")
            run.commit(message("system", "Scratch rules"))
            step = call("bash", command="login blue-heron\nls", api_key="k-123")
            run.say("", step, size=1)
            run.commit(result(step, '{"out": "blue\\u002dheron", "token": "k-123"}'))
            run.say("Set password=yours")
            run.finish()
            await chat.settled()
        everything = (await chat.stack.logged_bytes()).decode() + repr(published)
        everything += repr(rows_of(await chat.stack.cold(chat.thread.id, "absent"), opened=True))
        assert [secret for secret in ("blue", "heron", "k-123", "Scratch", "notes") if secret in everything] == []
        assert "login [redacted]" in everything
        assert chat.words == ["Use password=mine", "", "Set password=yours"]


@simulated
async def test_a_tool_result_with_half_a_surrogate_pair_can_be_logged():
    async with Chat() as chat:
        run = (await chat.send("Fetch")).echo()
        run.say("", step := call("web_fetch"))
        run.commit(result(step, '["\\ud83d"]'))
        await chat.stop()
        await chat.reloads_the_same()


@simulated
async def test_a_hole_in_the_log_that_does_not_fill_leads_to_a_reload():
    async with Chat() as chat:
        key = RunKey("default", chat.thread.id, "r1")
        writer, reader = (Recorder(key, chat.stack.log, lambda _: None) for _ in range(2))
        writer.record([ev.RunStarted(), ev.MessageDelta("a1", "One ")])
        await reader.catch_up()
        await erase(chat.stack.hub, chat.thread.id, None)
        writer = Recorder(key, chat.stack.log, lambda _: None)  # it begins again, in batches that end elsewhere
        writer.record([ev.RunStarted(), ev.MessageDelta("a1", "One "), ev.MessageDelta("a1", "two ")])
        await chat.stack.log.flush()
        writer.record([ev.MessageDelta("a1", "three")])
        await reader.catch_up()
        assert reader.turn == writer.turn
