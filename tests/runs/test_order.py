"""Stream, state, history and the sent prompt make one transcript."""

import asyncio

import pytest

from chat_app.fold.text import joined
from tests.runs.chats import Chat
from tests.support.browser_store import Mirror
from tests.support.clock import idle, simulated, until
from tests.support.conversation import call, frame, message, result
from tests.support.inprocess import compact
from tests.support.stack import rows_of, settled, words

MODEL = {"langgraph_node": "model"}


@simulated
async def test_a_prompt_stays_one_bubble_above_steps_that_precede_its_echo():
    async with Chat() as chat:
        published = []
        with chat.stack.hub.threads.listening(chat.thread.id, published.append):
            run = await chat.send("Summarise the lease", "u1")
            run.modes = [*run.modes, "values"]
            run.say("Reading", read := call("read_file", path="/lease"))
            run.commit(result(read, "Twelve months"))
            hidden = message("system", "reminder", id="u1", additional_kwargs={"hide_from_ui": True})
            run.thread.state["messages"] += [hidden, run.prompt | {"id": "u1__user"}]
            run.publish("values", run.thread.state)
            run.finish()
            await chat.settled()
        assert len(published) > 4
        assert all(turn.order[0] == "u1" and len(turn.order) <= 2 for turn in published)

        await chat.exchange("Summarise the lease", "Again")
        assert chat.words == ["Summarise the lease", "Reading", "Summarise the lease", "Again"]
        await chat.reloads_the_same()


@pytest.mark.parametrize("status", ["success", "interrupted", "error"])
@simulated
async def test_older_history_stays_above_the_prompt_however_the_run_ends(status):
    async with Chat(turns=2) as chat:
        run = await chat.send("Third")
        run.publish("updates", {"Middleware.before_model": {"messages": run.thread.state["messages"][-1:]}})
        run.say("Early step")
        run.finish(status)
        await chat.settled()
        assert chat.words == ["Question 1", "Answer 1", "Question 2", "Answer 2", "Third", "Early step"]
        await chat.reloads_the_same()


@pytest.mark.parametrize("content", [lambda text: text, lambda text: [{"type": "text", "text": text}]])
@simulated
async def test_chunks_append_and_whole_messages_replace(content):
    async with Chat() as chat:
        run = (await chat.send("How many?")).echo()
        run.modes = [*run.modes, "values"]
        run.chunk("a1", content("Three "))
        run.chunk("a1", content("ferries"))
        await idle()
        assert chat.words == ["How many?", "Three ferries"]
        run.commit(message("ai", content("Three ferries"), id="a1"))
        run.chunk("a1", content("ferries"))
        await idle()
        assert chat.words == ["How many?", "Three ferries"]


@simulated
async def test_a_subagents_frames_stay_in_its_card():
    async with Chat() as chat:
        run = (await chat.send("Audit")).echo()
        run.modes = [*run.modes, "values"]
        run.say("Delegating", task := call("task", description="Invoices"))
        child = message("ai", "Nine invoices")
        run.publish("values|tools:t1", {"messages": [message("human", "Count the invoices")], "title": "Child"})
        run.publish("messages|tools:t1", [child | {"type": "AIMessageChunk"}, MODEL | {"lc_tool_call_id": task["id"]}])
        run.publish("updates|tools:t1", {"model": {"messages": [child]}})
        await idle()
        assert chat.words == ["Audit", "Delegating"]
        assert chat.watch.values.title == "A thread"
        assert [step.text for step in chat.turn.subtasks[task["id"]].steps] == ["Nine invoices"]


@simulated
async def test_text_is_a_step_until_the_run_settles_and_keeps_its_row_under_the_reasoning():
    def shape():
        return [(row.key, row.kind) for row in rows_of(chat.watch.turns) if row.view in ("reasoning", "text")]

    async with Chat() as chat:
        run = (await chat.send("Which train?")).echo()
        run.chunk("a1", "Take the 09:10")
        run.chunk("a1", additional_kwargs={"reasoning_content": "compare fares"})
        await idle()
        (thought, _), (text, kind) = shape()
        assert thought.startswith("r:")
        assert kind == "steps"

        run.commit(message("ai", "Take the 09:10", id="a1"))
        await idle()
        assert shape() == [(thought, "steps"), (text, "steps")]
        run.finish()
        await chat.settled()
        assert shape() == [(thought, "steps"), (text, "answer")]


@simulated
async def test_text_that_a_tool_call_joins_stays_in_view_among_the_steps():
    async with Chat() as chat:
        run = (await chat.send("Which train?")).echo()
        run.say("Take the 09:10", book := call("book", train="09:10"))
        run.commit(result(book, "Booked"))
        run.finish()
        await chat.settled()
        assert [row.kind for row in rows_of(chat.watch.turns) if "Take the 09:10" in repr(row)] == ["steps"]
        assert chat.turn.final_answer() is None


@simulated
async def test_no_word_crosses_between_threads_while_switching():
    async with Chat() as chat:
        other = chat.gateway.new_thread()
        runs = {"apple": (await chat.send("A")).echo(), "pear": other.start_elsewhere("B").echo()}
        chat.gateway.delay("GET", f"{chat.thread.id}/messages", 2)
        for number in range(10):
            for word, run in runs.items():
                run.chunk(word, word)
            word, run = list(runs.items())[number % 2]
            watch = await chat.stack.open(run.thread.id)
            assert words(watch.turns) == [run.text, word * (number + 1)]
            await chat.stack.close(watch)
        assert (await chat.stack.open(chat.gateway.new_thread().id)).turns == []


@simulated
async def test_compaction_removes_nothing_and_its_summary_never_shows():
    async with Chat(turns=40) as chat:
        run = (await chat.send("Question 41")).echo()
        everything = [f"{kind} {number}" for number in range(1, 42) for kind in ("Question", "Answer")]
        before = chat.words
        summary = message("human", "Here is a summary", name="summary")
        run.thread.state["messages"] = [summary, *run.thread.state["messages"][-2:]]
        run.compact(keep=3)
        await idle()
        assert chat.words == before
        run.say("Answer 41")
        run.finish()
        await chat.settled()
        assert chat.words == [*before, "Answer 41"]

        await chat.restart()
        mirror = Mirror()
        assert chat.watch.has_older
        assert chat.words == everything[-50:]
        mirror.follow(chat.watch.turns)
        await chat.watch.load_older()
        mirror.window.reveal_more()
        mirror.follow(chat.watch.turns)
        assert chat.words == everything
        assert not chat.watch.has_older


@simulated
async def test_a_prompt_that_compaction_spared_waits_for_the_page_that_joins_it_to_the_tail():
    async with Chat() as chat:
        run = chat.thread.start_elsewhere("Long job").echo()
        for number in range(40):
            run.say(f"Step {number}", step := call("ls"))
            run.commit(result(step, "ok"))
        compact(run, keep=4)
        run.finish()
        await chat.restart()
        assert chat.words == [f"Step {number}" for number in range(15, 40)]
        await chat.watch.load_older()
        assert chat.words == ["Long job", *(f"Step {number}" for number in range(40))]


@simulated
async def test_a_tab_that_missed_more_than_a_page_is_left_with_no_hole():
    async with Chat(turns=1) as chat:
        for number in range(2, 130):
            chat.thread.add_turn(f"Question {number}", f"Answer {number}")
        await chat.watch.refresh()
        assert chat.words[::2] == [f"Question {number}" for number in range(1, 130)]


@simulated
async def test_a_turn_that_the_backend_forgot_stays_where_it_was():
    async with Chat(turns=1) as chat:
        run = (await chat.send("Lost")).echo()
        run.chunk("a1", "Half an ans")
        await chat.stop()
        del chat.thread.rows[2:], chat.thread.state["messages"][2:]
        await chat.exchange("Next", "Fine")
        await chat.restart()
        assert chat.words == ["Question 1", "Answer 1", "Lost", "Half an ans", "Next", "Fine"]


@simulated
async def test_stored_text_wins_over_the_log():
    async with Chat() as chat:
        await chat.exchange("Hello", "As streamed")
        chat.thread.state["messages"][-1]["content"] = "As stored"
        await chat.restart()
        assert chat.words == ["Hello", "As stored"]


@pytest.mark.parametrize("log", ["full", "absent"])
@simulated
async def test_a_call_that_fails_and_is_retried_under_the_same_id_shows_both_times(log):
    def results():
        return [call.result and (call.result.ok, call.result.text) for r in chat.turn.replies() for call in r.calls]

    async with Chat() as chat:
        read = call("read_file", path="/a") | {"id": "call_0"}
        run = (await chat.send("Read it")).echo()
        run.say("", read)
        run.commit(result(read, "Error: busy"))
        run.say("", read)
        await chat.restart(log)
        assert results() == [(False, "Error: busy"), None]
        run.commit(result(read, "Contents"))
        await idle()
        assert results() == [(False, "Error: busy"), (True, "Contents")]
        run.finish()
        await chat.settled()
        await chat.reloads_the_same("absent")


@simulated
async def test_malformed_and_unknown_frames_are_skipped():
    async with Chat() as chat:
        run = (await chat.send("Hello")).echo()
        run.chunk("a1", "Before ")
        run.frames += [
            'event: messages\ndata: {"cut\n\n',
            "event: updates\ndata: " + "[" * 100_000 + "\n\n",
            "data: no event name\n\n",
            frame("telemetry", {"new": True}),
            frame("messages", [{"type": "AIMessageChunk", "id": 7, "content": "x"}, MODEL]),
            frame("updates", {"model": {"messages": [{"type": "ai"}, None, 3]}}),
        ]
        run.frames[-6:] = [raw[:-1] + f"id: 1-{number}\n\n" for number, raw in enumerate(run.frames)][-6:]
        run.chunk("a1", "after")
        await idle()
        assert chat.words == ["Hello", "Before after"]
        assert chat.gateway.joins == [None]


@simulated
async def test_a_run_that_another_client_starts_is_found_and_followed():
    async with Chat(turns=1) as chat:
        run = chat.thread.start_elsewhere("From the phone").echo()
        run.chunk("a1", "So far")
        assert await until(lambda: chat.words[2:] == ["From the phone", "So far"]) < 5
        run.commit(message("ai", "So far so good", id="a1"))
        run.finish()
        await chat.settled()
        assert chat.words[2:] == ["From the phone", "So far so good"]


@simulated
async def test_another_clients_run_that_stored_nothing_keeps_its_own_prompt_and_takes_no_other():
    async with Chat() as chat:
        first = chat.thread.start({"input": {"messages": [message("human", "Stopped at once", id=None)]}})
        await until(lambda: chat.watch.turns)
        first.finish("interrupted")
        chat.thread.start_elsewhere("Next").answer("Fine")
        await chat.settled()
        assert (chat.statuses, chat.words) == (["stopped", "succeeded"], ["Stopped at once", "Next", "Fine"])
        await chat.reloads_the_same()


@simulated
async def test_a_run_that_ends_while_the_thread_loads_gets_its_answer():
    async def late(proceed):
        await asyncio.sleep(1)
        return proceed()

    async with Chat() as chat:
        await chat.stack.close(chat.watch)
        run = chat.thread.start_elsewhere("Quick").echo()
        restore = chat.gateway.on("GET", "/runs$", late)
        watch = chat.stack.watch(chat.thread.id)
        await idle()
        restore()
        run.say("Done")
        run.finish()
        await until(lambda: words(watch.turns) == ["Quick", "Done"])
        assert joined((await settled(watch))[-1].final_answer().text) == "Done"
        loads = watch.refreshes
        await asyncio.sleep(30)
        assert watch.refreshes == loads
