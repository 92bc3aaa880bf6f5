"""Graphs that are not a plain chat agent, on a real `langgraph dev`."""

import json
from contextlib import ExitStack

import pytest

from chat_app.fold.decisions import CONTINUE, REPLY, Decision
from chat_app.fold.text import joined
from chat_app.render.export.document import as_markdown
from chat_app.render.files.writes import newest_first
from chat_app.render.replay.transcript import Replay
from tests.langgraph.chats import APPROVE, Chat
from tests.support.clock import until
from tests.support.stack import new_window, rows_of, words


@pytest.fixture
def shaped(stack, langgraph):
    with ExitStack() as assistants:
        yield lambda *stages, **options: Chat(stack, assistants.enter_context(langgraph.shaped(*stages, **options)))


def page(turns):
    """Each row that has words, as its kind and those words."""

    def said(row):
        match row.view:
            case "user":
                return row.text
            case "text":
                return "".join(row.blocks).removeprefix("<p>").removesuffix("</p>")
            case "approval":
                return row.state
            case "notice":
                return row.title
            case "step":
                return f"{row.step.label} {row.step.target} {row.step.status}".strip() + " (edited)" * row.step.edited

    return [f"{row.kind}: {text}" for row in rows_of(turns) if (text := said(row))]


async def shows(chat, *rows, without_log=True):
    assert page(chat.watch.turns) == list(rows)
    await chat.assert_cold_load_agrees()
    if without_log:
        assert page(await chat.stack.cold(chat.id, log="absent")) == list(rows)


async def test_a_message_that_the_graph_writes_in_the_users_role_is_no_bubble(shaped):
    chat = shaped([["say", "A draft"]], [["write_as_user", "Too short"]], [["say", "The final"]])
    await chat.say("Write")
    await shows(chat, "user: Write", "steps: A draft", "steps: Too short", "answer: The final")


async def test_another_clients_messages_are_bubbles_though_it_sent_no_ids(shaped, stack):
    chat = shaped([["write_as_user", "Be brief"]], [["say", "Fine"]])
    await chat.say("Ours")
    graph = {"assistant_id": chat.watch.values.model}
    for sent in ({"role": "user", "content": "A dict"}, ["user", "A pair"]):
        await stack.connection.client.post(
            f"/threads/{chat.id}/runs/wait", json={**graph, "input": {"messages": [sent]}}
        )
    await chat.settled()
    turns = ((f"user: {text}", "steps: Be brief", "answer: Fine") for text in ("Ours", "A dict", "A pair"))
    await shows(chat, *(row for turn in turns for row in turn))


async def test_a_question_whose_answer_the_graph_stores_reads_as_answered(shaped):
    chat = shaped([["ask_and_store", "Which city?"]], [["say", "Booked"]])
    await chat.say("Book")
    await chat.decide(Decision(REPLY, "Oslo"))
    await shows(chat, "user: Book", "question: answered", "answer: Booked", without_log=False)


@pytest.mark.parametrize(
    "removal",
    [["remove_last", "1"], ["remove_last", "2"], ["rewrite_without_last", ""]],
    ids=lambda each: "".join(each),
)
async def test_an_answer_that_a_guardrail_takes_back_leaves_and_the_prompt_stays(shaped, removal):
    chat = shaped([["say", "Forbidden words"]], [removal, ["write", "I cannot"]])
    await chat.say("Tell")
    assert "Forbidden" not in as_markdown("", chat.watch.turns)
    await shows(chat, "user: Tell", "answer: I cannot", without_log=removal[1] != "2")


async def test_a_graph_that_clears_its_memory_takes_nothing_back(shaped):
    chat = shaped([["say", "About {}"]], [["forget_all", ""]])
    await chat.say("one")
    await chat.say("two")
    await shows(chat, "user: one", "answer: About one", "user: two", "answer: About two", without_log=False)


@pytest.mark.parametrize("in_subgraph", [False, True])
async def test_what_streams_before_a_pause_stays_above_it_once(shaped, in_subgraph):
    node = [["say", "I will remove 3 drafts"], ["ask", "Sure?"], ["write", "Removed"]]
    chat = shaped({"subgraph": [node]} if in_subgraph else node)
    await chat.say("Tidy")
    assert page(chat.watch.turns) == ["user: Tidy", "answer: I will remove 3 drafts", "question: open"]
    await chat.decide(Decision(REPLY, "yes"))
    rows = ("user: Tidy", "answer: I will remove 3 drafts", "question: answered", "answer: Removed")
    await shows(chat, *rows, without_log=False)


async def test_a_graph_that_ends_once_it_has_its_reply_has_finished(shaped):
    chat = shaped([["say", "The plan"]], [["ask", "Good?"]])
    await chat.say("Plan")
    await chat.decide(Decision(REPLY, "yes"))
    assert chat.last.status == "succeeded"
    await shows(chat, "user: Plan", "answer: The plan", "question: answered", without_log=False)


async def test_messages_with_no_id_show_each_time_that_they_are_written(shaped):
    chat = shaped([["write_dict", "Hi"]], [["write_pair", "Hi"]], [["write_named_summary", "In short"]], reducer="add")
    await chat.say("Hello")
    await chat.say("Hello")
    await shows(chat, *["user: Hello", "steps: Hi", "steps: Hi", "answer: In short"] * 2)


async def test_a_structured_result_is_the_answer(shaped):
    chat = shaped({"agent": "structured"})
    await chat.say("Weather?")
    for turns in (chat.watch.turns, await chat.stack.cold(chat.id, log="absent")):
        assert json.loads(joined(turns[-1].final_answer().text).strip("`json")) == {"city": "Oslo", "degrees": 3}
        assert (turns[-1].status, [row for row in rows_of(turns) if row.view == "notice"]) == ("succeeded", [])


async def test_an_answer_under_another_key_stays_and_the_cause_is_named(shaped):
    chat = shaped([["say_unstored", "The report"]])
    await chat.say("Report")
    rows = ("user: Report", "answer: The report", "notice: The agent did not store this answer")
    await shows(chat, *rows, without_log=False)


async def test_a_side_call_goes_once_the_answer_is_stored(shaped):
    chat = shaped([["say_unstored", "billing"]], [["say", "Your bill"]])
    await chat.say("Bill?")
    await shows(chat, "user: Bill?", "answer: Your bill")


async def test_a_graph_that_takes_or_writes_no_messages_is_told_so(shaped, stack):
    deaf, mute = Chat(stack, "topical"), shaped([])
    await deaf.say("A joke")
    await mute.say("A joke")
    assert deaf.last.failure.message.endswith("so it never got your message. (KeyError: 'topic')")
    assert (mute.last.status, "no reply under “messages”" in mute.last.failure.message) == ("failed", True)


async def test_a_node_that_fails_after_an_answer_fails_the_run(shaped):
    chat = shaped([["say", "So far"]], [["raise", "It broke down"]])
    await chat.say("Go")
    await shows(chat, "user: Go", "answer: So far", "notice: The run failed")


@pytest.mark.parametrize("reason", ["length", "content_filter"])
async def test_a_limit_or_a_filter_cuts_the_run_short(shaped, reason):
    chat = shaped([[reason, "It begins"]])
    await chat.say("Go")
    assert [row.can_continue for row in rows_of(chat.watch.turns) if row.view == "notice"] == [True]
    await shows(chat, "user: Go", "answer: It begins", "notice: The run was cut short")


async def test_a_breakpoint_waits_for_continue_even_with_the_log_lost(shaped, stack):
    chat = shaped({"agent": "breakpoint"})
    await chat.say("Write")
    await shows(chat, "user: Write", "steps: Write a file /plan.md waiting", "question: open")
    chat.watch = await stack.open(chat.id)
    assert chat.last.interrupts[0].before == ("tools",)
    assert (await chat.decide(Decision(CONTINUE))).startswith("Wrote /plan.md")
    assert page(chat.watch.turns)[1] == "steps: Write a file /plan.md succeeded"


async def test_a_stopped_run_is_not_taken_for_one_at_a_breakpoint(stack, langgraph):
    chat, (text, _) = Chat(stack), langgraph.hold()
    await chat.begin(text)
    await until(lambda: len(words(chat.watch.turns)) == 2, seconds=30)
    await stack.stop(chat.id)
    await chat.settled()
    for turns in (chat.watch.turns, await stack.cold(chat.id, log="absent")):
        assert (turns[-1].status, turns[-1].interrupts) == ("stopped", ())


@pytest.mark.parametrize("in_subgraph", [False, True])
async def test_an_edited_call_shows_what_ran(shaped, in_subgraph):
    chat = shaped({"agent": "approval"}, *[[["say", "Done"]]] * in_subgraph)
    await chat.say("Write")
    await chat.decide(Decision("edit", '{"file_path": "/safe.md", "content": "A safe plan"}'))
    await chat.assert_cold_load_agrees()
    for turns in (chat.watch.turns, await chat.stack.cold(chat.id, log="absent")):
        assert page(turns)[1] == "steps: Write a file /safe.md succeeded (edited)"
        assert [(each.path, joined(each.content)) for each in newest_first(turns[0])] == [("/safe.md", "A safe plan")]


async def test_a_resumed_run_is_replayed_with_its_tools_before_its_answer(shaped, stack):
    chat = shaped({"agent": "approval"})
    await chat.say("Write")
    await chat.decide(APPROVE)
    replay = Replay(new_window()._options)
    replay.extend((await stack.log.events(chat.last.run_id))[0])
    assert [row.view for row in replay.rows_at(len(replay.events))] == ["step", "text", "footer"]
    assert [(bar.kind, bar.status) for bar in replay.timeline.bars()] == [("tool", "succeeded"), ("model", "succeeded")]


async def test_of_three_subtasks_the_one_that_raised_reads_failed(stack):
    chat = Chat(stack)
    await chat.say("scatter")
    await chat.assert_cold_load_agrees()
    for turns in (chat.watch.turns, await stack.cold(chat.id, log="absent")):
        cards = [row for row in rows_of(turns) if row.view == "subtask"]
        assert [card.status for card in cards] == ["stopped", "failed", "stopped"]
        assert "out of order" in cards[1].current


async def test_a_regeneration_that_is_stopped_leaves_the_earlier_answer(stack, langgraph):
    chat, (text, release) = Chat(stack), langgraph.hold()
    release()
    earlier = await chat.say(text)
    (langgraph.folder / text.split()[1]).unlink()
    await chat.run_again()
    await until(lambda: chat.last.active and chat.last.last_reply, seconds=30)
    await stack.stop(chat.id)
    await chat.settled()
    assert page(chat.watch.turns)[-3:] == ["notice: Stopped", "steps: Earlier answer", f"answer: {earlier}"]
    assert page(await stack.cold(chat.id)) == page(chat.watch.turns)


@pytest.mark.parametrize(
    ("pause", "decision"),
    [([["ask", "Good?"]], Decision(REPLY, "yes")), ({"agent": "breakpoint"}, Decision(CONTINUE))],
)
async def test_a_pause_right_after_branches_join_can_be_answered_with_the_log_lost(shaped, stack, pause, decision):
    chat = shaped({"parallel": [[["say", "North"]], [["say", "South"]]]}, pause, [["say", "Done"]])
    await chat.say("Go")
    await stack.restart("absent")
    chat.watch = await stack.open(chat.id)
    assert await chat.decide(decision) == "Done"
