"""Everything below the pages, against a real `langgraph dev`."""

import asyncio
import json
import uuid

import pytest

from chat_app.backends.base import RunRequest
from chat_app.backends.errors import BackendError, Conflict, NotFound
from chat_app.backends.users import User
from chat_app.fold.decisions import REPLY, REPLY_AS_JSON, Decision
from chat_app.fold.messages import Prompt
from chat_app.fold.subtasks import call_status, card_of
from chat_app.fold.turn import Turn
from chat_app.redaction import Redactor
from tests.langgraph.chats import APPROVE, Chat
from tests.support.clock import until
from tests.support.stack import rows_of, words


async def test_each_of_several_interrupts_gets_its_own_decision(stack, langgraph):
    chat = Chat(stack, "per_call")
    await chat.say("fleet")
    actions = {json.loads(each.args)["target"]: each for asked in chat.last.interrupts for each in asked.actions}
    assert len(chat.last.interrupts) == 4
    assert {each.decisions for each in actions.values()} == {("approve", "edit", "reject", "respond")}
    decisions = {
        "north": APPROVE,
        "south": Decision("edit", actions["south"].args.replace("south", "pole")),
        "east": Decision("reject", "Too early"),
        "west": Decision("respond", "Did it by hand"),
    }
    said = await chat.decide(*map(decisions.get, actions))
    assert langgraph.deployed() == ["north", "pole"]
    for part in ("north is live (right key)", "pole is live (right key)", "Too early", "Did it by hand"):
        assert part in said
    await chat.assert_cold_load_agrees()


async def test_an_approval_runs_its_tool_once_whoever_answers_and_however_often_it_is_regenerated(
    stack, langgraph, monkeypatch
):
    monkeypatch.setattr("chat_app.backends.langgraph.runner.HISTORY_PAGE", 1)
    chat = Chat(stack)
    await chat.say("deploy")
    asked = chat.last
    both = await asyncio.gather(
        chat.send_decisions(asked, APPROVE), chat.send_decisions(asked, Decision("reject")), return_exceptions=True
    )
    assert both[0] is None and isinstance(both[1], Conflict)
    said, first = await chat.settled(), chat.last
    await chat.send_decisions(asked, APPROVE)  # the same answer, sent again
    with pytest.raises(Conflict, match="too late"):
        await chat.send_decisions(asked, Decision("reject"))
    assert await chat.again() == said == "Done: staging is live (right key)"
    assert chat.last.last_reply.id != first.last_reply.id and len(chat.watch.turns) == 2
    assert langgraph.deployed() == ["staging"]
    await chat.assert_cold_load_agrees()


async def test_a_subagent_that_pauses_twice_keeps_one_card(stack, langgraph):
    chat = Chat(stack)
    await chat.say("entrust")
    stack.connection.redactor = Redactor(["first"])  # a new secret must not make the card unanswerable
    chat.backend = await stack.backend()
    await chat.settled()
    await chat.decide(APPROVE)
    assert "second" in chat.last.interrupts[0].actions[0].args
    await chat.send_decisions(chat.last, APPROVE)
    async with asyncio.timeout(60):
        async for _ in chat.watch.changes():
            assert not chat.last.orphans
            if chat.watch.turns[0].last_reply.calls[0].result:
                break
    assert chat.last.active
    assert await chat.settled() == "Done: Done: first is live (right key); second is live (right key)"
    first = chat.watch.turns[0]
    card = card_of(first, first.last_reply, first.last_reply.calls[0])
    assert (card.status, [bool(step.result) for step in card.steps]) == ("succeeded", [False, True, False, True])
    assert not any(turn.orphans for turn in chat.watch.turns)
    assert langgraph.deployed() == ["first", "second"]
    await chat.assert_cold_load_agrees()


async def test_any_other_interrupt_takes_a_reply_even_with_the_log_lost(stack):
    chat = Chat(stack)
    await chat.say("ask")
    replies = {"Which **colour**?": Decision(REPLY, "teal"), "Sure?": Decision(REPLY_AS_JSON, "false")}
    await chat.decide(*(replies[each.text] for each in chat.last.interrupts))
    [asked] = chat.last.interrupts
    await stack.restart(log="absent")
    chat.watch = await stack.open(chat.id)
    assert chat.last.interrupts == (asked,)
    assert json.loads(asked.text) == {"question": "How many?", "password": "[redacted]"}
    with pytest.raises(BackendError, match="not valid JSON"):
        await chat.decide(Decision(REPLY_AS_JSON, "three"))
    assert await chat.decide(Decision(REPLY_AS_JSON, "[3]")) == "Done: 'teal' and [3]; False"
    await chat.assert_cold_load_agrees()


async def test_an_edit_that_the_graph_refuses_can_be_answered_again_or_skipped(stack, langgraph):
    chat = Chat(stack, "per_call")
    await chat.say("deploy")
    await chat.decide(Decision("edit", "{}"))
    assert chat.last.status == "failed"
    assert [row.state for row in rows_of(chat.watch.turns) if row.view == "approval"] == ["answered", "open"]
    assert await chat.say("never mind") == "Message 2 was: never mind"
    first = chat.watch.turns[0]
    assert call_status(first, first.last_reply, first.last_reply.calls[0]) == "stopped"
    assert langgraph.deployed() == []
    assert [bool(record.prompt.answers) for record in await chat.backend.threads.runs(chat.id)] == [False, True, False]


async def test_regenerate_and_edit_rewind_the_graph(stack):
    chat = Chat(stack)
    await chat.say("one")
    assert await chat.again("uno") == "Message 1 was: uno"
    await chat.say("two")
    await chat.again()
    expected = ["uno", "Message 1 was: uno", "two", "Message 2 was: two"]
    assert words(chat.watch.turns) == expected
    await chat.assert_cold_load_agrees()
    assert words(await stack.cold(chat.id, log="absent")) == expected


async def test_turns_that_the_graph_summarizes_away_stay_and_the_thread_keeps_its_graph(stack):
    chat = Chat(stack, "forgetful")
    await chat.say("one")
    chat.graph = "agent"
    await chat.say("two")
    await chat.say("three")
    assert len((await chat.backend.threads.checkpoint(chat.id)).messages) == 2
    assert words(chat.watch.turns)[:5] == ["one", "Message 1 was: one", "two", "Message 2 was: two", "three"]
    assert len(words(chat.watch.turns)) == 6
    graphs = {each.name: each.label for each in (await chat.backend.runner.profile()).models}
    assert (graphs[chat.watch.values.model], chat.watch.values.title) == ("forgetful", "one")
    await chat.assert_cold_load_agrees()


async def test_a_subgraph_streams_whatever_its_nodes_are_called(stack, langgraph):
    chat, (text, release) = Chat(stack, "nested"), langgraph.hold()
    await chat.begin(text)
    await until(lambda: words(chat.watch.turns) == [text, "The first half, ha ha ha, "], seconds=20)
    release()
    assert await chat.settled() == "The first half, ha ha ha, and the second."


async def test_a_user_has_only_their_own_threads(stack):
    ann, bob = [await stack.backend(User(f"{name}-{uuid.uuid4()}", owns_threads=True)) for name in ("ann", "bob")]
    older, newer, unowned = (str(uuid.uuid4()) for _ in range(3))
    await ann.threads.create(older, "Older")
    await ann.threads.pin(older, True)
    await ann.threads.create(newer, "Newer")
    await ann.threads.rename(newer, "Renamed")
    await (await stack.backend()).threads.create(unowned, "Nobody's")
    assert [(each.title, each.pinned) for each in await ann.threads.summaries(5)] == [
        ("Older", True),
        ("Renamed", False),
    ]
    assert [each.id for each in await ann.threads.summaries(1, 1)] == [newer]
    await bob.threads.create(older, "Mine now")
    assert await bob.threads.summaries(5) == []
    for thread in (older, unowned, "not-a-uuid"):
        asking = (
            bob.threads.runs(thread),
            bob.threads.checkpoint(thread),
            bob.threads.rename(thread, "x"),
            bob.threads.delete(thread),
        )
        running = (
            bob.runner.start(thread, RunRequest(Prompt("p", "hi"))),
            bob.runner.cancel(thread, "r"),
            anext(bob.runner.follow(thread, "r", Turn).join("")),
        )
        assert {type(each) for each in await asyncio.gather(*asking, *running, return_exceptions=True)} == {NotFound}
    await ann.threads.delete(newer)
    assert [each.title for each in await ann.threads.summaries(5)] == ["Older"]
