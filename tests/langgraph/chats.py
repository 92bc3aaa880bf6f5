"""One open thread on a real `langgraph dev`."""

import uuid

from chat_app.backends.base import Choices, RunRequest
from chat_app.fold.decisions import Decision, pause_id
from chat_app.fold.messages import Prompt
from chat_app.threads.answers import answer
from chat_app.threads.rerun import rerun
from tests.support.clock import until
from tests.support.stack import outline, rows_of, words

SECRET = b"hunter2"
APPROVE = Decision("approve")


class Chat:
    def __init__(self, stack, graph="agent"):
        self.stack, self.graph, self.id, self.watch = stack, graph, str(uuid.uuid4()), None

    @property
    def last(self):
        return self.watch.turns[-1]

    async def begin(self, text):
        self.backend = await self.stack.backend()
        if not self.watch:
            await self.backend.threads.create(self.id, text)
            self.watch = await self.stack.open(self.id)
        graph = next(each for each in (await self.backend.runner.profile()).models if each.label == self.graph)
        await self.stack.send(self.id, RunRequest(Prompt(str(uuid.uuid4()), text), Choices(graph.name)))

    async def say(self, text):
        await self.begin(text)
        return await self.settled()

    async def decide(self, *decisions):
        await self.send_decisions(self.last, *decisions)
        return await self.settled()

    async def send_decisions(self, turn, *decisions):
        entries = {}
        for number, each in enumerate(decisions):
            entries |= {f"decision-{number}": [each.kind], f"{each.kind}-{number}": [each.text]}
        await answer(self.stack.dispatcher, self.backend, self.id, turn, pause_id(turn), entries, Choices())

    async def run_again(self, text=None):
        await rerun(self.stack.dispatcher, self.backend, self.watch, Choices(), text)

    async def again(self, text=None):
        await self.run_again(text)
        return await self.settled()

    async def settled(self):
        """The last words of the thread."""
        await until(lambda: not self.stack.hub.runs_of(self.id))
        await self.watch.refresh()
        return words(self.watch.turns)[-1]

    async def assert_cold_load_agrees(self):
        live = outline(self.watch.turns)
        assert SECRET not in await self.stack.logged_bytes() + repr(rows_of(self.watch.turns, opened=True)).encode()
        assert outline(await self.stack.cold(self.id)) == live
