"""What an answer to the agent's questions sends."""

import json

from chat_app.backends.base import Choices
from chat_app.threads.answers import answer
from tests.runs.chats import Chat
from tests.support.clock import simulated
from tests.support.conversation import call, result
from tests.support.questions import CHOICE, ask, ask_two, options
from tests.support.stack import rows_of


def cards(chat):
    return [row for row in rows_of(chat.watch.turns) if row.view == "question"]


async def answered(chat, entries):
    await chat.settled()
    backend = await chat.stack.backend()
    await answer(chat.stack.dispatcher, backend, chat.thread.id, chat.turn, cards(chat)[-1].id, entries, Choices())
    run = await chat.started()
    run.answer("Thanks")
    await chat.settled()
    return run


@simulated
async def test_choices_that_are_masked_alike_stay_apart_and_are_sent_as_they_were_offered():
    async with Chat(secrets=["primary-hue", "accent-hue"]) as chat:
        ask((await chat.send("Style it")).echo(), CHOICE | {"options": options("Use primary-hue", "Use accent-hue")})
        await chat.settled()
        assert [each.label for each in cards(chat)[0].choices] == ["Use [redacted]"] * 2
        run = await answered(chat, {"choice": ["option-2"]})
        assert run.text.endswith("My answer: Use accent-hue")
        assert [each.answer for each in cards(chat)] == ["Use [redacted]"]
        assert b"-hue" not in await chat.stack.logged_bytes()
        await chat.reloads_the_same("absent")


@simulated
async def test_two_questions_in_one_reply_are_answered_together():
    async with Chat() as chat:
        ask_two((await chat.send("Book")).echo())
        run = await answered(chat, {"field:1": ["option-2", ""], "field:2": ["Two adults"]})
        assert "Which ferry?: Evening\nWho travels?: Two adults" in run.text
        assert (chat.statuses, [each.answerable for each in cards(chat)]) == (["waiting", "succeeded"], [False])
        await chat.reloads_the_same("absent")


@simulated
async def test_a_question_that_comes_as_text_alone_is_a_card_with_its_choices():
    async with Chat() as chat:
        run = (await chat.send("Book")).echo()
        run.say("", asking := call("ask_clarification", question="Which ferry?", options=["Morning", "Evening"]))
        run.commit(result(asking, "🔀 Two sail today.\n\nWhich ferry?\n\n  1. Morning\n  2. Evening"))
        run.finish()
        await chat.settled()
        assert ([each.label for each in cards(chat)[0].choices], chat.notices) == (["Morning", "Evening"], [])
        assert "Evening" in json.dumps((await answered(chat, {"choice": ["option-2"]})).prompt)
        assert [each.answer for each in cards(chat)] == ["Evening"]
