"""Broken streams, gaps, dead workers and restarts."""

import asyncio

import httpx
import pytest

from chat_app.fold import events as ev
from chat_app.fold.reducer import MISSING
from tests.runs.chats import Chat
from tests.support.clock import idle, simulated, until
from tests.support.conversation import call, message, result
from tests.support.stack import words


async def counting(run, numbers):
    for number in numbers:
        run.chunk("a1", f"{number} ")
        await idle()


def overrun(run):
    """More frames at once than the window holds."""
    for _ in range(run.window + 1):
        run.chunk("a1", "lost ")


@simulated
async def test_a_broken_stream_is_joined_again_after_its_last_frame():
    async with Chat() as chat:
        run = (await chat.send("Count")).echo()
        await counting(run, range(3))
        cursor = f"1-{len(run.frames) - 1}"
        restore = chat.gateway.fail("*", "", httpx.ConnectError("refused"))
        chat.gateway.cut_streams()
        await counting(run, range(3, 100))
        await asyncio.sleep(60)
        assert [notice.title for notice in chat.notices] == ["Reconnecting to the backend…"]
        assert 15 < chat.gateway.count("GET", "/stream") < 40

        restore()
        assert await until(lambda: chat.turn.link == "live") < 3.2
        await idle()
        assert chat.gateway.joins == [None, cursor]
        assert chat.words[1].split() == [str(number) for number in range(100)]
        assert chat.notices == []


@simulated
async def test_a_gap_marks_the_hole_loads_state_and_joins_after_the_latest_frame():
    async with Chat(window=8) as chat:
        run = (await chat.send("Count")).echo()
        await counting(run, [1, 2])
        chat.gateway.requests.clear()
        overrun(run)
        latest = f"1-{len(run.frames) - 1}"
        await idle()
        await counting(run, [3])

        *loads, join = [path.rpartition("/")[2] for _, path, _ in chat.gateway.requests]
        assert (sorted(loads), join) == (["page", "runs", "state"], "stream")
        assert chat.gateway.joins == [None, latest]
        assert (chat.turn.status, chat.words[1]) == ("running", f"1 2 {MISSING}3 ")
        assert len(chat.notices) == 1
        events, _ = await chat.stack.log.events(run.id)
        assert [event.change for event in events].count(ev.Gap()) == 1

        run.commit(message("ai", "The whole count", id="a1"))
        await idle()
        assert (chat.words[1], chat.notices, run.cancels) == ("The whole count", [], 0)


@simulated
async def test_the_cursor_is_cleared_at_a_gap_even_if_state_cannot_be_loaded_yet():
    async with Chat(window=8) as chat:
        run = (await chat.send("Count")).echo()
        await counting(run, [1])
        restore = chat.gateway.refuse("GET", "/state", 503)
        overrun(run)
        await asyncio.sleep(5)
        assert (await chat.stack.log.events(run.id))[1] == ""
        assert chat.gateway.joins == [None]
        restore()
        await until(lambda: len(chat.gateway.joins) == 2)
        assert chat.gateway.joins[1] == f"1-{len(run.frames) - 1}"


@simulated
async def test_after_five_recoveries_the_run_is_polled_until_it_settles():
    async with Chat(window=4) as chat:
        run = (await chat.send("Count")).echo()
        for _ in range(6):
            await idle()
            assert chat.turn.link == "live"
            overrun(run)
        await idle()
        assert "Live updates are not available" in [notice.title for notice in chat.notices]

        run.commit(message("ai", "A step", id="a1", tool_calls=[step := call("ls")]))
        await until(lambda: chat.words == ["Count", "A step"])
        run.commit(result(step, "ok"))
        run.say("The end")
        run.finish()
        await chat.settled()
        assert (chat.statuses, chat.words, chat.notices) == (["succeeded"], ["Count", "A step", "The end"], [])
        assert (len(chat.gateway.joins), run.cancels) == (6, 0)


@simulated
async def test_a_join_that_does_not_begin_at_the_start_counts_as_a_gap():
    async with Chat() as chat:
        run = chat.thread.start_elsewhere("Count", window=2).echo()
        run.say("A step", call("ls"))
        await counting(run, range(5))
        await chat.restart()
        assert chat.words == ["Count", "A step", f"{MISSING}3 4 "]
        assert chat.stack.hub.context.counts["gaps"] == 1


@simulated
async def test_the_hint_shows_a_run_before_history_has_loaded_and_a_stale_one_is_ignored():
    async with Chat(turns=1) as chat:
        run = (await chat.send("Count")).echo()
        await counting(run, [1])
        chat.gateway.delay("GET", "/messages/page", 2)
        hinted, misled = chat.stack.watch(chat.thread.id, run.id), chat.stack.watch(chat.thread.id, "gone")
        await idle()
        assert (words(hinted.turns), misled.turns) == (["Count", "1 "], [])
        await until(lambda: hinted.loaded and misled.loaded)
        assert words(hinted.turns) == words(misled.turns) == ["Question 1", "Answer 1", "Count", "1 "]


@simulated
async def test_closing_tabs_neither_cancels_the_run_nor_loses_its_text_nor_leaves_tasks():
    async with Chat(window=8) as chat:
        run = (await chat.send("Count")).echo()
        await chat.stack.close(chat.watch)
        await idle()
        tasks = len(asyncio.all_tasks())
        for number in range(30):
            await counting(run, [number])
            watch = await chat.stack.open(chat.thread.id)
            await chat.stack.close(watch)
        assert words(watch.turns)[1].split() == [str(number) for number in range(30)]
        assert len(asyncio.all_tasks()) <= tasks
        assert (chat.stack.hub.threads.listeners, chat.gateway.joins, run.cancels) == ({}, [None], 0)


@simulated
async def test_a_run_that_finished_with_no_end_frame_does_not_block_the_next_send():
    async with Chat() as chat:
        run = await chat.send("Monday?")
        run.sends_end = False
        await chat.stack.restart()
        run.answer("Rain")
        chat.gateway.refuse("*", f"{run.id}/(stream|cancel)", 409)
        chat.watch = await chat.stack.open(chat.thread.id)
        assert (chat.statuses, chat.words) == (["succeeded"], ["Monday?", "Rain"])
        await chat.exchange("And Tuesday?", "Sun")
        assert (chat.statuses, chat.notices, chat.watch.problem) == (["succeeded"] * 2, [], None)


@simulated
async def test_heartbeats_from_a_dead_worker_do_not_keep_the_run_going():
    async with Chat() as chat:
        run = (await chat.send("Count")).echo()
        await counting(run, [1, 2])
        await asyncio.sleep(200)
        assert chat.turn.status == "running"
        run.sends_end = False
        run.finish("error")
        assert await until(lambda: not chat.turn.active) < 6
        assert (chat.turn.status, chat.words) == ("failed", ["Count", "1 2 "])
        assert [notice.retry for notice in chat.notices] == [True]


@pytest.mark.parametrize("forgets_runs", [False, True])
@simulated
async def test_a_run_that_died_with_the_backend_fails_and_can_be_retried(forgets_runs):
    async with Chat() as chat:
        run = (await chat.send("Count")).echo()
        await counting(run, [1])
        restore = chat.gateway.fail("*", "", httpx.ConnectError("refused"))
        chat.gateway.cut_streams()
        await asyncio.sleep(10)
        run.finish("error", "orphan_recovered")
        restore()
        chat.gateway.refuse("GET", f"{run.id}/stream", 409)
        if forgets_runs:
            chat.gateway.refuse("GET", run.id, 404)
        await chat.settled()
        assert (chat.turn.failure.kind, chat.words) == ("backend_restarted", ["Count", "1 "])

        (await chat.rerun()).answer("1 2 3")
        await chat.settled()
        assert (chat.statuses, chat.words) == (["succeeded"], ["Count", "1 2 3"])
        await chat.reloads_the_same()


@simulated
async def test_a_killed_server_goes_on_from_the_last_frame_that_it_logged():
    async with Chat() as chat:
        run = (await chat.send("Count")).echo()
        await counting(run, [1, 2])
        await chat.stack.log.flush()
        logged = f"1-{len(run.frames) - 1}"
        await counting(run, [3, 4])
        await chat.restart("partial")
        assert (chat.words, chat.gateway.joins) == (["Count", "1 2 3 4 "], [None, logged])


@simulated
async def test_an_expired_sign_in_lets_go_of_the_run_and_a_new_one_takes_it_up():
    async with Chat() as chat:
        run = (await chat.send("Count")).echo()
        await counting(run, [1])
        restore = chat.gateway.refuse("*", "", 401)
        chat.gateway.cut_streams()
        await until(lambda: chat.watch.problem and not chat.stack.hub.live)
        assert chat.watch.turns == []
        await counting(run, [2])
        restore()
        await until(lambda: chat.words == ["Count", "1 2 "])
        assert run.cancels == 0
