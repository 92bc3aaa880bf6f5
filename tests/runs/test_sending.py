"""Sending, stopping and running a turn again."""

import asyncio

import httpx
import pytest
from msgspec.structs import replace

from chat_app.backends.base import RunRequest
from chat_app.backends.errors import BackendError, Conflict, Unavailable
from chat_app.backends.langchain.inputs import answer_body
from chat_app.fold.messages import Prompt
from chat_app.fold.reducer import MISSING
from tests.runs.chats import Chat
from tests.support.clock import idle, simulated, until
from tests.support.conversation import call, message, result
from tests.support.inprocess import compact
from tests.support.stack import rows_of, words

HELLO = Prompt("u1", "Hello")


async def answer_lost(proceed):
    proceed()
    raise httpx.ReadTimeout("no answer")


@simulated
async def test_a_send_whose_answer_is_lost_is_found_by_its_id_and_runs_once():
    async with Chat() as chat:
        chat.gateway.on("POST", "/runs$", answer_lost)
        (await chat.send("Hello", "u1")).answer("Hi")
        await chat.settled()
        await chat.stack.send(chat.thread.id, HELLO)
        assert (chat.words, chat.gateway.count("POST", "/runs$")) == (["Hello", "Hi"], 1)


@simulated
async def test_a_send_that_never_arrived_fails_and_can_be_made_again():
    async with Chat() as chat:
        restore = chat.gateway.refuse("POST", "/runs$", 502)
        with pytest.raises(Unavailable, match="502"):
            await chat.stack.send(chat.thread.id, HELLO)
        assert chat.watch.turns == []
        restore()
        await chat.send("Hello", "u1")
        assert (chat.words, len(chat.thread.runs)) == (["Hello"], 1)


@simulated
async def test_the_same_message_sent_twice_at_once_runs_once():
    async with Chat() as chat:
        await asyncio.gather(*(chat.stack.send(chat.thread.id, HELLO) for _ in range(2)))
        assert chat.gateway.count("POST", "/runs$") == 1


@pytest.mark.parametrize("unnoticed", [False, True])
@simulated
async def test_a_send_into_a_busy_thread_is_refused_and_disturbs_nothing(unnoticed):
    async with Chat() as chat:
        run = chat.thread.start_elsewhere("First").echo()
        if unnoticed:
            chat.gateway.on("GET", "/runs$", lambda _: asyncio.sleep(0, httpx.Response(200, json=[])))
        with pytest.raises(Conflict, match="still working"):
            await chat.stack.send(chat.thread.id, HELLO)
        assert (list(chat.thread.runs.values()), run.status) == ([run], "running")


@simulated
async def test_stop_halts_the_output_at_once_and_looks_at_the_thread_twice():
    async with Chat() as chat:
        run = (await chat.send("Count")).echo()
        run.chunk("a1", "1 ")
        await idle()
        chat.gateway.on("POST", "/cancel", lambda _: asyncio.sleep(0, httpx.Response(202)))
        await chat.stack.stop(chat.thread.id)
        run.chunk("a1", "2 ")
        await asyncio.sleep(3)
        assert (chat.turn.status, chat.words) == ("stopping", ["Count", "1 "])

        usage_reads = chat.gateway.count("GET", "token-usage")
        run.finish("interrupted")
        await chat.settled()
        assert (chat.turn.status, chat.gateway.count("GET", "token-usage")) == ("stopped", usage_reads + 1)
        chat.thread.state["title"] = "Written late"
        await asyncio.sleep(2)
        assert chat.watch.values.title == "Written late"


@simulated
async def test_a_run_that_had_just_finished_shows_as_finished_after_stop():
    async with Chat() as chat:
        run = await chat.send("Hello")
        chat.gateway.flowing.clear()
        run.answer("Hi")
        await chat.stop()
        assert (chat.statuses, chat.words) == (["succeeded"], ["Hello", "Hi"])


@simulated
async def test_stop_before_the_run_id_has_come_cancels_that_run_once():
    async with Chat() as chat:
        chat.gateway.delay("POST", "/runs$", 2)
        sending = asyncio.create_task(chat.send("Hello"))
        await idle()
        await chat.stack.stop(chat.thread.id)
        run = await sending
        await chat.settled()
        assert (run.cancels, chat.statuses, chat.words) == (1, ["stopped"], ["Hello"])
        await chat.reloads_the_same()


@simulated
async def test_stop_reaches_the_run_that_a_send_is_about_to_be_refused_for():
    async with Chat() as chat:
        run = (await chat.send("First")).echo()
        restore = chat.gateway.delay("GET", "/runs$", 1)
        sending = asyncio.create_task(chat.stack.send(chat.thread.id, HELLO))
        await idle()
        restore()
        await chat.stop()
        with pytest.raises(Conflict):
            await sending
        assert (run.cancels, chat.statuses) == (1, ["stopped"])


@simulated
async def test_stop_works_from_a_second_tab_after_a_restart():
    async with Chat() as chat:
        run = (await chat.send("Count")).echo()
        await chat.restart()
        second = await chat.stack.open(chat.thread.id)
        await chat.stop()
        assert (run.cancels, chat.turn.status, second.turns[-1].status) == (1, "stopped", "stopped")


@simulated
async def test_a_stop_that_a_crash_cut_short_is_finished_after_the_restart():
    async with Chat() as chat:
        run = (await chat.send("Count")).echo()
        restore = chat.gateway.on("POST", "/cancel", lambda _: asyncio.sleep(100))
        stopping = asyncio.create_task(chat.stack.stop(chat.thread.id))
        await idle()
        stopping.cancel()
        restore()
        await chat.restart()
        await chat.settled()
        assert (run.cancels, chat.turn.status) == (1, "stopped")


@pytest.mark.parametrize("status", [409, 500])
@simulated
async def test_a_refused_stop_says_so_and_the_run_goes_on_with_its_hole_marked(status):
    async def refused(_):
        run.chunk("a1", "2 ")
        await asyncio.sleep(1)
        return httpx.Response(status, json={"detail": "Not on this worker"})

    async with Chat() as chat:
        run = (await chat.send("Count")).echo()
        run.chunk("a1", "1 ")
        await idle()
        chat.gateway.on("POST", "/cancel", refused)
        with pytest.raises(BackendError, match="Not on this worker"):
            await chat.stack.stop(chat.thread.id)
        run.chunk("a1", "3 ")
        await idle()
        assert (chat.turn.status, chat.words) == ("running", ["Count", f"1 {MISSING}3 "])


@simulated
async def test_after_stop_one_subtask_stays_done_and_the_other_stopped():
    def cards():
        return [row.status for row in rows_of(chat.watch.turns) if row.view == "subtask"]

    async with Chat() as chat:
        run = (await chat.send("Survey")).echo()
        run.say("", north := call("task", description="North"), south := call("task", description="South"))
        for task in (north, south):
            run.publish("custom", {"type": "task_started", "task_id": task["id"]})
        run.publish("custom", {"type": "task_completed", "task_id": north["id"], "result": "12 crabs"})
        await chat.stop()
        assert cards() == ["succeeded", "stopped"]
        await chat.restart()
        await chat.send("Never mind")
        assert cards() == ["succeeded", "stopped"]


@simulated
async def test_a_stopped_answer_outlives_a_restart_and_can_be_regenerated():
    async with Chat(turns=1) as chat:
        run = (await chat.send("How?")).echo()
        run.chunk("a1", "Step one: rinse the")
        await chat.stop()
        await chat.restart()
        assert (chat.turn.status, chat.words[2:]) == ("stopped", ["How?", "Step one: rinse the"])

        run = await chat.rerun()
        assert chat.words == ["Question 1", "Answer 1", "How?"]
        run.answer("Rinse the rice")
        await chat.settled()
        assert chat.words == ["Question 1", "Answer 1", "How?", "Rinse the rice"]
        await chat.reloads_the_same()
        await chat.reloads_the_same("absent")


@pytest.mark.parametrize("earlier", [0, 1])
@pytest.mark.parametrize("edit", [None, "Edited"])
@simulated
async def test_a_replaced_turn_never_comes_back(earlier, edit):
    async with Chat(turns=earlier) as chat:
        past = chat.words
        await chat.exchange("Hello", "Old")
        second = await chat.stack.open(chat.thread.id)
        run = await chat.rerun(edit)
        assert chat.words == words(second.turns) == [*past, edit or "Hello"]
        run.answer("New")
        await chat.settled()
        assert chat.words == words(second.turns) == [*past, edit or "Hello", "New"]
        await chat.reloads_the_same()
        await chat.reloads_the_same("absent")


@simulated
async def test_a_turn_stays_replaced_when_its_regeneration_is_stopped_and_regenerated():
    async with Chat() as chat:
        await chat.exchange("Hello", "First")
        (await chat.rerun()).echo().chunk("a2", "Sec")
        await chat.stop()
        assert (chat.statuses, chat.words) == (["stopped"], ["Hello", "Sec"])
        await chat.reloads_the_same()
        (await chat.rerun()).answer("Third")
        await chat.settled()
        assert chat.words == ["Hello", "Third"]
        await chat.reloads_the_same("absent")


@simulated
async def test_a_stopped_edit_is_rolled_back_and_both_turns_stay_even_after_compaction():
    async with Chat() as chat:
        await chat.exchange("Hello", "Old")
        (await chat.rerun("Edited")).echo().chunk("a2", "Ne")
        await chat.stop()
        assert chat.words == ["Hello", "Old", "Edited", "Ne"]
        await chat.reloads_the_same()

        run = (await chat.send("Next")).echo()
        compact(run, keep=1)
        run.say("Fine")
        run.finish()
        await chat.settled()
        assert chat.words == ["Hello", "Old", "Edited", "Ne", "Next", "Fine"]
        await chat.reloads_the_same()


@simulated
async def test_a_stopped_turn_can_be_edited():
    async with Chat(turns=1) as chat:
        (await chat.send("Helo")).echo()
        await chat.stop()
        (await chat.rerun("Hello")).answer("Hi")
        await chat.settled()
        assert chat.words == ["Question 1", "Answer 1", "Hello", "Hi"]
        await chat.reloads_the_same("absent")


@simulated
async def test_retrying_a_turn_that_was_never_stored_leaves_the_turn_before_it_alone():
    async with Chat() as chat:
        await chat.exchange("First", "One")
        await chat.send("Second")
        await chat.stop()
        (await chat.rerun()).answer("Two")
        await chat.settled()
        assert chat.words == ["First", "One", "Second", "Two"]
        await chat.reloads_the_same()


@pytest.mark.parametrize("ending", ["never stored", "interrupted", "error", "success"])
@simulated
async def test_running_an_answer_again_keeps_its_question_and_stays_hidden(ending):
    async with Chat() as chat:
        run = (await chat.send("Survey a shore")).echo()
        run.say("One question", ask := call("ask_clarification"))
        asked = {"request_id": "q1", "question": "Which?", "source": "ask_clarification"}
        asked |= {"input_mode": "single_choice", "options": [{"id": "n", "value": "North"}]}
        run.commit(result(ask, "Which?", artifact={"human_input": asked}))
        run.finish()
        await chat.settled()
        prompt, question = Prompt("u2", "North", answers="q1"), chat.turn.last_reply.calls[0].result.question
        await chat.stack.send(chat.thread.id, RunRequest(prompt, body=answer_body(prompt, question, "North", "n")))
        first = await chat.started()
        if ending != "never stored":
            first.echo()
        if ending in ("error", "success"):
            first.commit(message("ai", "Old", additional_kwargs={"deerflow_error_fallback": ending == "error"}))
        first.finish(ending.replace("never stored", "interrupted"))
        await chat.settled()

        again = await chat.rerun()
        assert again.prompt == first.prompt
        again.answer("Going north")
        await chat.settled()
        assert chat.words == ["Survey a shore", "One question", "North", "Going north"]
        assert replace(chat.turn.prompt, at=0, stored_id="", run_id="") == prompt
        await chat.reloads_the_same("absent")


def page(_):
    return asyncio.sleep(0, httpx.Response(200, html="<h1>Welcome</h1>"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda gateway: gateway.fail("*", "", httpx.ConnectError("refused")), "Cannot connect"),
        (lambda gateway: gateway.fail("*", "", httpx.ReadTimeout("slow")), "too long"),
        (lambda gateway: gateway.on("*", "", page), "a web page"),
        (lambda gateway: gateway.on("*", "", lambda _: asyncio.sleep(0, httpx.Response(200, json=7))), "unreadable"),
        (lambda gateway: gateway.refuse("*", "", 422, [{"msg": "Unknown model"}]), "HTTP 422: Unknown model"),
        (lambda gateway: gateway.refuse("*", "", 500, "at postgres://app:pw@db"), r"HTTP 500: .*app:\[redacted\]@"),
    ],
)
@simulated
async def test_a_broken_backend_is_named_as_the_cause_and_what_showed_stays(spoil, cause):
    async with Chat(turns=1) as chat:
        restore = spoil(chat.gateway)
        with pytest.raises(BackendError, match=cause) as refusal:
            await chat.stack.send(chat.thread.id, HELLO)
        await until(lambda: chat.watch.problem)
        assert (str(chat.watch.problem), chat.words) == (str(refusal.value), ["Question 1", "Answer 1"])
        restore()
        await until(lambda: not chat.watch.problem)
        await chat.exchange("Hello", "Hi")
