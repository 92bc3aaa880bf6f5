"""One open thread on the in-process gateway, where the test plays the agent."""

from chat_app.backends.base import Choices
from chat_app.fold.messages import Prompt
from chat_app.threads.rerun import rerun
from tests.support.clock import idle
from tests.support.conversation import new_id
from tests.support.inprocess import InProcessGateway
from tests.support.stack import Stack, outline, rows_of, settled, words


class Chat:
    def __init__(self, turns=0, window=256, **stack_options):
        self.gateway = InProcessGateway()
        self.gateway.window = window
        self.thread = self.gateway.new_thread(turns=turns)
        self.stack = Stack(self.gateway, **stack_options)

    async def __aenter__(self):
        await self.stack.__aenter__()
        self.watch = await self.stack.open(self.thread.id)
        return self

    async def __aexit__(self, *error):
        await self.stack.__aexit__(*error)

    @property
    def turn(self):
        return self.watch.turns[-1]

    @property
    def words(self):
        return words(self.watch.turns)

    @property
    def statuses(self):
        return [turn.status for turn in self.watch.turns]

    @property
    def notices(self):
        return [row for row in rows_of(self.watch.turns) if row.view == "notice"]

    async def send(self, text, message_id=None):
        await self.stack.send(self.thread.id, Prompt(message_id or new_id(), text))
        return await self.started()

    async def rerun(self, text=None):
        await rerun(self.stack.dispatcher, await self.stack.backend(), self.watch, Choices(), text)
        return await self.started()

    async def started(self):
        await idle()
        return self.gateway.next_run()

    async def exchange(self, question, answer):
        run = await self.send(question)
        run.answer(answer)
        await self.settled()
        return run

    async def stop(self):
        await idle()
        await self.stack.stop(self.thread.id)
        await self.settled()

    async def settled(self):
        await settled(self.watch)

    async def restart(self, log="full"):
        await self.stack.restart(log)
        self.watch = await self.stack.open(self.thread.id)

    async def reloads_the_same(self, log="full"):
        live = outline(self.watch.turns)
        assert outline(await self.stack.cold(self.thread.id, log)) == live
        self.watch = await self.stack.open(self.thread.id)
