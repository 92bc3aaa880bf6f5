"""Seeded graphs on a real `langgraph dev`, judged by the server's own checkpoints. SHAPES=300 runs that many."""

import asyncio
import itertools
import os
import random
import re
from contextlib import ExitStack

import pytest

from chat_app.fold.decisions import CONTINUE, REPLY, Decision
from chat_app.fold.text import joined
from tests.langgraph.chats import APPROVE, Chat
from tests.support.stack import outline, rows_of

AT_ONCE = 12
# The later seeds of the sample reach cases that the first ones miss.
SAMPLE = [*range(AT_ONCE), 14, 16, 19, 49, 68, 79, 92, 126, 216, 298, 350, 441]
SEEDS = range(int(os.environ["SHAPES"])) if "SHAPES" in os.environ else SAMPLE
TURNS = ("first", "second")


class Shape:
    """Every text is unique. Those that the graph takes back begin with "Bad"."""

    def __init__(self, seed):
        self._rng, self._numbers = random.Random(seed), itertools.count()
        self.reducer = self._rng.choice(["add_messages"] * 3 + ["add"])
        self._has_ids = self.reducer == "add_messages"
        self.stages = [*self._stages(top=True), [["say", self._text()]]]
        if self._has_ids and self._rng.random() < 0.15:
            self.stages.append({"agent": "structured"})

    def _text(self, start="Text"):
        return f"{start} {next(self._numbers)} of the {{}} turn"

    def _stages(self, top):
        return [stage for _ in range(self._rng.randint(1, 3)) for stage in self._some(top)]

    def _some(self, top):
        kinds = ["node", "node", "parallel"]
        if self._has_ids:
            kinds += ["retraction", "agent"] + ["subgraph", "subgraph", "compaction"] * top
        match self._rng.choice(kinds):
            case "parallel":
                return [{"parallel": [self._node(stores_answer=False), self._node(stores_answer=False)]}]
            case "subgraph":
                return [{"subgraph": self._stages(top=False)}]
            case "agent":
                return [{"agent": self._rng.choice(["tool", "approval", "breakpoint"])}]
            case "compaction":
                return [[[self._rng.choice(["keep_last", "summarize"]), ""]]]
            case "retraction":
                pause = [[["ask", "Is it bad?"]]] * (self._rng.random() < 0.3)
                removal = [self._rng.choice(["remove_last", "rewrite_without_last"]), ""]
                return [[["say", self._text("Bad")]], *pause, [removal, *self._node(pauses=False)[:1]]]
        return [self._node()]

    def _node(self, pauses=True, stores_answer=True):
        ways = ["say", "say", "say_and_copy", "say_as_dict", "write", "write_dict", "write_pair"]
        ways += ["write_as_user"] * pauses
        actions = [[self._rng.choice(ways), self._text()] for _ in range(self._rng.randint(1, 2))]
        for _ in range(self._rng.choice([0, 0, 0, 1, 1, 2]) * pauses):
            asking = self._rng.choice(["ask", "ask_and_store"] if stores_answer else ["ask"])
            actions.insert(self._rng.randint(0, len(actions)), [asking, self._text("Question")])
        return actions


def shown(turns):
    texts = (joined(reply.text) for turn in turns for reply in turn.replies())
    return [text for text in texts if text]


async def play(chat):
    """Says each turn's message and answers every pause. Nothing may show twice or vanish meanwhile."""
    problems, seen, answers = [], set(), (f"Answer {number}" for number in itertools.count())

    async def look():
        async for _ in chat.watch.changes():
            texts = [text for text in shown(chat.watch.turns) if re.fullmatch(r"Text .* turn", text)]
            problems.extend(f"twice: {text}" for text in texts if texts.count(text) > 1)
            problems.extend(f"vanished: {text}" for text in seen - set(texts))
            seen.update(texts)

    for said in TURNS:
        await chat.begin(said)
        looking = asyncio.create_task(look())
        await chat.settled()
        while chat.last.status == "waiting":
            await chat.decide(
                *(
                    APPROVE if each.actions else Decision(CONTINUE) if each.before else Decision(REPLY, next(answers))
                    for each in chat.last.interrupts
                )
            )
        looking.cancel()
    assert not problems, set(problems)


async def held_by_server(chat):
    """The texts that any checkpoint of the thread has held, in order, and those in the last one."""
    reply = await chat.stack.connection.client.post(f"/threads/{chat.id}/history", json={"limit": 1000})
    states = [
        [text for raw in state["values"].get("messages", ()) if (text := _text(raw))] for state in reply.json()[::-1]
    ]
    return list(dict.fromkeys(text for state in states for text in state)), states[-1]


def _text(raw):
    text = raw[1] if isinstance(raw, list) else raw["content"]
    is_tool = isinstance(raw, dict) and raw.get("type") == "tool"
    return text if not is_tool and text.startswith(("Text", "Bad", "Wrote")) else ""


async def check(chat, shape):
    turns, (ever, now) = chat.watch.turns, await held_by_server(chat)
    rows, texts = rows_of(turns), [text for text in shown(turns) if not text.startswith("```")]
    expected = [text for text in ever if text in now or not text.startswith("Bad")]
    assert sorted(texts) == sorted(expected)
    if "ask" not in str(shape.stages):  # what streams before a pause stays above it, wherever state then puts it
        assert texts == expected
    assert [row.text for row in rows if row.view == "user"] == list(TURNS)
    assert {row.state for row in rows if row.view == "approval"} <= {"answered"}
    assert {row.step.status for row in rows if row.view == "step"} <= {"succeeded", ""}
    assert [row for row in rows if row.view == "notice"] == []
    assert [turn.status for turn in turns if turn.status != "waiting"] == ["succeeded"] * len(TURNS)
    assert ("Oslo" in joined(turns[-1].final_answer().text)) == (shape.stages[-1] == {"agent": "structured"})
    return now


async def check_without_log(chat, shape, held):
    turns = await chat.stack.cold(chat.id, log="absent")
    texts, bubbles = shown(turns), [row.text for row in rows_of(turns) if row.view == "user"]
    assert [text for text in texts if text in held] == [text for text in held if text in texts]
    assert set(held) <= {*texts, *bubbles}
    assert bubbles == list(TURNS) or re.search("keep_last|summarize", str(shape.stages))


@pytest.mark.parametrize("first", range(0, len(SEEDS), AT_ONCE))
async def test_any_shape_of_graph_shows_live_and_cold_what_the_server_held(stack, langgraph, first):
    shapes = {seed: Shape(seed) for seed in SEEDS[first : first + AT_ONCE]}
    with ExitStack() as assistants:
        names = [
            assistants.enter_context(langgraph.shaped(*each.stages, reducer=each.reducer)) for each in shapes.values()
        ]
        chats = dict(zip(shapes, (Chat(stack, name) for name in names), strict=True))

        async def named(seed, work):
            try:
                return await work
            except Exception as error:
                error.add_note(f"Seed {seed}: {shapes[seed].reducer} {shapes[seed].stages}")
                raise

        await asyncio.gather(*(named(seed, play(chat)) for seed, chat in chats.items()))
        held = {seed: await named(seed, check(chat, shapes[seed])) for seed, chat in chats.items()}
        live = {seed: outline(chat.watch.turns) for seed, chat in chats.items()}
        for seed, chat in chats.items():
            assert outline(await stack.cold(chat.id)) == live[seed], seed
        for seed, chat in chats.items():
            await named(seed, check_without_log(chat, shapes[seed], held[seed]))
