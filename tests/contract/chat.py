"""One thread, driven through the use cases that the page calls."""

from chat_app.backends.base import Choices
from chat_app.fold.decisions import pause_id
from chat_app.fold.text import joined
from chat_app.threads.answers import answer
from chat_app.threads.attachments import Attachments
from chat_app.threads.queue import Queues
from chat_app.threads.removal import Remover
from chat_app.threads.rerun import rerun
from chat_app.threads.sending import Message, Sender
from tests.contract.script import HALF
from tests.support.clock import until
from tests.support.conversation import new_id
from tests.support.stack import outline, rows_of


class Chat:
    def __init__(self, stack):
        self.stack, self.id, self.tab = stack, new_id(), None

    @property
    def last(self):
        return self.tab.turns[-1]

    @property
    def statuses(self):
        return [turn.status for turn in self.tab.turns]

    @property
    def prompts(self):
        return [row.text for row in self.rows("user")]

    def rows(self, view):
        return [row for row in rows_of(self.tab.turns) if row.view == view]

    def shows(self, words):
        return any(words in "".join(row.blocks) for row in self.rows("text"))

    async def send(self, text):
        stack, backend = self.stack, await self.stack.backend()
        graphs = (each.name for each in (await backend.runner.profile()).models if each.label == "agent")
        self.choices = Choices(next(graphs, ""), "ultra")
        sender = Sender(stack.open_threads, Queues(stack.hub, stack.dispatcher), Attachments(stack.hub))
        assert await sender.send(backend, Message(new_id(), self.id, text, is_first=not self.tab), self.choices)
        self.tab = self.tab or await stack.open(self.id)

    async def say(self, text):
        await self.send(text)
        await self.settled()

    async def rerun(self, text=None):
        await rerun(self.stack.dispatcher, await self.stack.backend(), self.tab, self.choices, text)

    async def reply(self, text):
        """To whatever is asked, until nothing is."""
        while self.last.status == "waiting":
            if question := self.last.question():
                asked, entries = question.id, {"text": [text]}
            else:
                asked, entries = pause_id(self.last), {}
                for number in range(len(self.last.interrupts)):
                    entries |= {f"decision-{number}": ["reply"], f"reply-{number}": [text]}
            backend = await self.stack.backend()
            await answer(self.stack.dispatcher, backend, self.id, self.last, asked, entries, self.choices)
            await self.settled()

    async def halfway(self):
        await until(lambda: self.tab.turns and self.last.active and self.said.strip() == HALF.strip())

    @property
    def said(self):
        return joined(self.last.last_reply.text) if self.last.last_reply else ""

    async def stop(self):
        await self.halfway()
        await self.stack.stop(self.id)
        await self.settled()

    async def reload(self):
        await self.stack.close(self.tab)
        self.tab = await self.stack.open(self.id)

    async def restart(self):
        await self.stack.restart("partial")
        self.tab = await self.stack.open(self.id)

    async def delete(self):
        remover = Remover(self.stack.hub, self.stack.dispatcher)
        await remover.delete(await self.stack.backend(), self.id)
        await remover.close()

    async def settled(self):
        await until(lambda: not self.stack.hub.runs_of(self.id))
        await self.tab.refresh()

    async def agrees(self):
        """The live view equals a cold load, and its stored replies are those that the backend's state holds."""
        live = self.tab.turns[:]
        assert outline(await self.stack.cold(self.id)) == outline(live)
        replies = [reply for turn in live for reply in turn.replies() if reply.stored and not reply.failure]
        assert [(reply.id, joined(reply.text)) for reply in replies] == await self._held_replies()

    async def _held_replies(self):
        """Read without the product's own reader."""
        backend = await self.stack.backend()
        path = f"{backend.threads.api.prefix}/threads/{self.id}/state"
        state = (await self.stack.connection.client.get(path, headers=backend.user.headers)).json()
        return [
            (each["id"], each["content"])
            for each in state["values"].get("messages", ())
            if each["type"] == "ai" and "deerflow_error_fallback" not in each["additional_kwargs"]
        ]
