"""An ending rests on what the backend says, and on there being something to show."""

import asyncio
from contextlib import contextmanager
from datetime import datetime, timedelta

import httpx
import pytest

from chat_app.backends.base import Choices
from chat_app.backends.users import ANYONE
from chat_app.fold.messages import Prompt
from chat_app.fold.outcome import LOST, SHUT_DOWN
from chat_app.render.export.document import as_markdown
from chat_app.runs.unsettled import follow_unsettled
from chat_app.storage.marks import mark_run, marks_of
from chat_app.threads.queue import Queues
from chat_app.threads.queue_store import FollowUp
from tests.runs.chats import Chat
from tests.support.clock import idle, simulated, until
from tests.support.conversation import call, message, result


@contextmanager
def announcements(chat):
    """The endings that the sidebar, the screen reader and the notification are told of."""
    endings = []
    with chat.stack.hub.users.listening(ANYONE.id, lambda turn: turn.active or endings.append(turn.status)):
        yield endings


async def deny(chat, seconds):
    """As a proxy does while the service behind it is replaced."""
    relent = chat.gateway.refuse("*", "", 404)
    chat.gateway.cut_streams()
    await asyncio.sleep(seconds)
    relent()


@pytest.mark.parametrize("ends_meanwhile", [False, True])
@simulated
async def test_a_moment_of_404s_is_no_loss(ends_meanwhile):
    async with Chat() as chat:
        run = (await chat.send("Go")).echo()
        with announcements(chat) as announced:
            denial = asyncio.create_task(deny(chat, 0.5))
            await asyncio.sleep(0.2 if ends_meanwhile else 5)
            run.say("Done")
            run.finish()
            await denial
            await chat.settled()
        assert (chat.words, announced) == (["Go", "Done"], ["succeeded"])


@simulated
async def test_a_lasting_404_is_a_loss_until_the_backends_record_corrects_it():
    async with Chat() as chat:
        run = (await chat.send("Go")).echo()
        with announcements(chat) as announced:
            await deny(chat, 60)
            assert [turn.failure for turn in await chat.stack.log.turns(ANYONE.id, chat.thread.id, None, ())] == [LOST]
            run.say("Done")
            run.finish()
            await until(lambda: chat.statuses == ["succeeded"])
        assert (chat.words, announced) == (["Go", "Done"], ["failed", "succeeded"])
        await chat.reloads_the_same()


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"finish_reason": "length"}, "length limit"),
        ({"finish_reason": "lengthlength"}, "length limit"),
        ({"finish_reason": "MAX_TOKENS"}, "length limit"),
        ({"stop_reason": "max_tokens"}, "length limit"),
        ({"done_reason": "length"}, "length limit"),
        ({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}, "length limit"),
        ({"finish_reason": "content_filter"}, "safety filter"),
        ({"stopReason": "guardrail_intervened"}, "safety filter"),
        ({"finish_reason": "stop"}, None),
    ],
)
@simulated
async def test_a_limit_or_a_filter_cuts_the_answer_short_in_any_providers_words(metadata, words):
    async with Chat() as chat:
        run = (await chat.send("Go")).echo()
        run.commit(message("ai", "It begins", response_metadata=metadata))
        run.finish()
        await chat.settled()
        assert [(words in each.text, each.can_continue) for each in chat.notices] == [(True, True)] * bool(words)
        await chat.reloads_the_same("absent")


@pytest.mark.parametrize("text", ["Here is the report.", ""])
@simulated
async def test_a_file_is_an_answer_though_the_last_reply_only_thinks(text):
    async with Chat() as chat:
        run = (await chat.send("Report")).echo()
        presenting = call("present_files", filepaths=["/mnt/user-data/outputs/report.md"])
        run.say(text, presenting)
        run.commit(result(presenting, "Successfully presented files"))
        run.commit(message("ai", "", additional_kwargs={"reasoning_content": "Nothing to add."}))
        run.finish()
        await chat.settled()
        assert (chat.statuses, chat.notices) == (["succeeded"], [])
        assert text in as_markdown("", chat.watch.turns)
        await chat.reloads_the_same("absent")


async def queue_behind(chat, text):
    queue = Queues(chat.stack.hub, chat.stack.dispatcher).of(ANYONE.id, chat.thread.id)
    assert not await queue.submit(await chat.stack.backend(), FollowUp(Prompt(text, text), Choices()))
    return queue


@simulated
async def test_an_empty_answer_fails_in_the_row_the_mark_the_announcement_and_the_queue():
    async with Chat() as chat:
        chat.stack.log.on_settled.append(mark_run)
        run = await chat.send("Go")
        queue = await queue_behind(chat, "Then this")
        with announcements(chat) as announced:
            run.answer(" ")
            await asyncio.sleep(30)
        assert ([each.title for each in chat.notices], announced) == (["The run ended with no answer"], ["failed"])
        assert await marks_of(chat.stack.database, ANYONE.id) == {chat.thread.id: "failed"}
        assert len(chat.thread.runs) == 1
        await queue.store.remove("Then this")


@simulated
async def test_a_queued_message_whose_request_never_left_is_tried_again():
    async with Chat() as chat:
        run = await chat.send("Go")
        queue = await queue_behind(chat, "Then this")
        relent = chat.gateway.fail("POST", "/runs$", httpx.ConnectError("refused"))
        run.answer("Done")
        await until(lambda: chat.gateway.count("POST", "/runs$") == 2)
        await asyncio.sleep(0.5)
        relent()
        await asyncio.sleep(10)
        assert [each.text for each in chat.thread.runs.values()] == ["Go", "Then this"]
        assert await queue.store.follow_ups() == []


@simulated
async def test_a_run_that_ends_while_we_are_down_gets_the_backends_time_and_its_mark():
    async with Chat() as chat:
        run = (await chat.send("Go")).echo()
        await idle()
        await chat.stack.restart()
        chat.stack.log.on_settled.append(mark_run)
        run.say("Done")
        run.finish()
        run.updated_at = (datetime.fromisoformat(run.created_at) + timedelta(seconds=6)).isoformat()
        await follow_unsettled(chat.stack.hub, await chat.stack.backend())
        await asyncio.sleep(5)
        assert await marks_of(chat.stack.database, ANYONE.id) == {chat.thread.id: "succeeded"}
        assert [turn.seconds for turn in await chat.stack.cold(chat.thread.id)] == [6]


@simulated
async def test_a_gateway_that_shuts_down_has_failed_the_run_and_nobody_stopped_it():
    async with Chat() as chat:
        run = (await chat.send("Go")).echo()
        run.chunk("draft", "It begins")
        await idle()
        relent = chat.gateway.fail("*", "", httpx.ConnectError("refused"))
        chat.gateway.cut_streams()
        await idle()
        run.finish("interrupted")
        await asyncio.sleep(5)
        relent()
        chat.gateway.refuse("GET", "/stream$", 409, "The run is not active on this worker")
        await chat.settled()
        assert (chat.turn.failure, chat.words) == (SHUT_DOWN, ["Go", "It begins"])
        await chat.reloads_the_same()


@simulated
async def test_watching_another_clients_run_and_leaving_does_not_cancel_it():
    async with Chat() as chat:
        run = chat.thread.start({"input": {"messages": [message("human", "Theirs")]}}, 256).echo()
        run.say("So far")
        await until(lambda: chat.words == ["Theirs", "So far"])
        await chat.restart()
        await asyncio.sleep(10)
        assert (run.status, chat.statuses, chat.gateway.joins) == ("running", ["running"], [])
        run.say("Done")
        run.finish()
        await chat.settled()
        assert (chat.statuses, chat.words) == (["succeeded"], ["Theirs", "So far", "Done"])


@simulated
async def test_no_to_do_is_in_progress_after_stop():
    async with Chat() as chat:
        run = (await chat.send("Plan")).echo()
        run.commit(message("ai", "Planned"), todos=[{"content": "Read", "status": "in_progress"}])
        await idle()
        assert [each.status for each in chat.watch.values.todos] == ["in_progress"]
        await chat.stop()
        assert [each.status for each in chat.watch.values.todos] == ["pending"]
