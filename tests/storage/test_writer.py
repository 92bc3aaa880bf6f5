"""What one run holds, or what one part does wrong, never stops the log of the others."""

import asyncio
import random

import pytest
import sqlalchemy as sa

from chat_app.background import repeat
from chat_app.fold import events as ev
from chat_app.fold.messages import Prompt
from chat_app.runs.recorder import Recorder
from chat_app.storage import log as log_module
from chat_app.storage.log import RunKey, RunLog
from chat_app.storage.marks import mark_run, marks_of
from tests.support.clock import simulated, until
from tests.support.stack import words

# Random, so that PostgreSQL cannot compress it to fit an index.
LONG_ID = random.Random(1).randbytes(4000).hex()


def record(log, run_id, text="Answer", prompt_id="p", baseline=()):
    """A finished run, in a thread of its own."""
    changes = [ev.RunStarted(baseline), ev.UserMessageCreated(Prompt(prompt_id, "Ask")), ev.MessageDelta("a", text)]
    Recorder(RunKey("ada", run_id, run_id), log, lambda _: None).record([*changes, ev.RunStopped()])


async def logged(database, run_id):
    """What a restarted server would find."""
    return words(await RunLog(database).turns("ada", run_id, None, ()))


def refusing(database, text):
    def refuse(_connection, _cursor, statement, parameters, *_):
        if statement.startswith("INSERT INTO batches") and text in repr(parameters):
            raise OSError("string or blob too big")

    sa.event.listen(database.engine, "before_cursor_execute", refuse)
    return lambda: sa.event.remove(database.engine, "before_cursor_execute", refuse)


@pytest.mark.parametrize(
    ("run_id", "text"), [("bad", "half a pair \ud83d"), ("nul\0", "x"), (LONG_ID, "x")], ids=range(3)
)
@simulated
async def test_a_run_that_cannot_be_written_affects_no_other_and_still_shows(database, run_id, text):
    log = RunLog(database)
    writer = asyncio.create_task(log.keep_writing())
    record(log, "before")
    record(log, run_id, text)
    await asyncio.sleep(1)
    record(log, "after")
    await asyncio.sleep(1)
    assert (log.trouble, writer.done()) == ("", False)
    assert [await logged(database, each) for each in ("before", "after")] == [["Ask", "Answer"]] * 2
    assert words(await log.turns("ada", run_id, None, ())) == ["Ask", text]


@simulated
async def test_a_refused_run_is_reported_once_and_written_when_the_database_takes_it(database, caplog):
    log, relent = RunLog(database), refusing(database, "refused")
    writer = asyncio.create_task(log.keep_writing())
    record(log, "refused")
    await asyncio.sleep(60)
    assert [each.getMessage() for each in caplog.records] == ["Run 'refused' cannot be logged, and waits in memory"]
    relent()
    await asyncio.sleep(log_module.REFUSED_RETRY_SECONDS + 1)
    assert await logged(database, "refused") == ["Ask", "Answer"]
    writer.cancel()


async def test_nul_characters_in_text_and_message_ids_are_logged(database):
    log = RunLog(database)
    record(log, "run", "a\0b", prompt_id="p\0", baseline=("m\0",))
    await log.flush()
    assert await logged(database, "run") == ["Ask", "a\0b"]


async def test_a_failing_hook_costs_only_its_own_work(database):
    def failing(connection, key, turn):
        connection.execute(sa.text("SELECT * FROM no_such_table"))

    log = RunLog(database, on_settled=[failing, mark_run])
    Recorder(RunKey("ada", "t", "r"), log, lambda _: None).record([ev.RunStarted(), ev.RunWaiting()])
    await log.flush()
    assert (log.trouble, await marks_of(database, "ada")) == ("", {"t": "waiting"})


@simulated
async def test_a_background_job_that_dies_is_reported_and_started_again(caplog):
    starts = []

    async def job():
        starts.append(True)
        raise KeyError("a bug")

    task = asyncio.create_task(repeat(job, 3))
    await until(lambda: len(starts) == 2)
    task.cancel()
    assert (caplog.records[0].levelname, caplog.records[0].exc_info[0]) == ("ERROR", KeyError)
