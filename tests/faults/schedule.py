"""One seeded schedule: a short chat through the real server code, while everything that can go wrong does."""

import asyncio
import random
from contextlib import suppress

from chat_app.backends.errors import BackendError
from chat_app.backends.langchain.api import MESSAGE_KEY
from chat_app.fold.messages import Prompt
from chat_app.fold.reducer import replay
from tests.faults.agent import Agent
from tests.faults.checks import check_end, check_moment, stored_keys
from tests.faults.network import FaultyGateway
from tests.support.clock import idle, simulated, until
from tests.support.conversation import message
from tests.support.stack import Stack, outline


@simulated
async def run_schedule(seed, tally):
    """Raises AssertionError if a promise is broken. `tally` counts the faults that struck."""
    random.seed(seed)  # the follower's back-off
    await _Schedule(random.Random(seed), tally).play()


class _Schedule:
    def __init__(self, rng, tally):
        self.rng, self.tally = rng, tally
        self.gateway = FaultyGateway(rng, tally)
        self.thread = self.gateway.new_thread(turns=rng.choice((0, 0, 1, 1, 2, 2, 2, 26)))
        self.agent = Agent(rng, tally, self.gateway.history_lags)
        self.agent.remember(self.thread)
        self.stack = Stack(self.gateway)
        self.broken = []
        self.stopped = set()  # the prompts whose run the user asked to stop
        self.gateway._started.put = self._started

    async def play(self):
        async with self.stack:
            self._open()
            for number in range(self.rng.choice((1, 1, 2))):
                await self._turn(Prompt(f"u{number}", "The same words"))
            self.gateway.heal()
            await self._finish()

    def _started(self, run):
        self.playing = self.agent.start(run)

    def _open(self):
        self.watch = watch = self.stack.watch(self.thread.id)
        self.stack.hub.threads.listeners.setdefault(self.thread.id, []).append(lambda turn: self._check([turn]))
        seen = set()

        def look():
            """A tab may draw after any change, and nothing that it has drawn may vanish."""
            self._check(watch.turns)
            if vanished := seen - (shown := stored_keys(watch.turns)):
                self.broken.append(AssertionError(f"vanished: {vanished}"))
            seen.update(shown)

        watch.notify = lambda: asyncio.get_running_loop().call_soon(look)

    def _check(self, turns):
        try:
            check_moment(self.agent, turns)
        except AssertionError as error:  # raised here, it would only end the follower
            self.broken.append(error)

    async def _turn(self, prompt):
        sending = asyncio.create_task(self._send(prompt))
        for _ in range(self.rng.choice((0, 1, 1, 2))):
            await asyncio.sleep(self.rng.uniform(0, 0.8))
            await self._upset(prompt)
        await sending
        await self.playing

    async def _send(self, prompt):
        if self.rng.random() < 0.2:
            self.tally["foreign runs"] += 1
            sent = message("human", prompt.text, id=self.rng.choice((prompt.id, None)))
            marks = self.rng.choice(({}, {"on_disconnect": "continue", "metadata": {MESSAGE_KEY: ""}}))
            run = self.thread.start({"input": {"messages": [sent]}, **marks}, self.gateway.window)
            run.prompt = sent | {"id": prompt.id}
            self._started(run)
            self.watch.refresh_soon()
            return
        while True:  # as the user would, whose draft stays until it has gone
            with suppress(BackendError, asyncio.CancelledError):
                await self.stack.send(self.thread.id, prompt)
                return
            await asyncio.sleep(self.rng.uniform(0, 1))

    async def _upset(self, prompt):
        upset = self.rng.choice(("stops", "stops", "full", "partial", "partial", "absent"))
        if upset == "stops":
            self.tally[upset] += 1
            self.stopped |= {prompt.id, *(key for key, run in self.agent.runs.items() if run.id in self.stack.hub.live)}
            with suppress(BackendError):
                await self.stack.stop(self.thread.id)
        else:
            self.tally[f"restarts with the log {upset}"] += 1
            self.watch.notify = lambda: None
            await self.stack.restart(upset)
            self.gateway.delivered = {}
            self._open()

    async def _finish(self):
        await asyncio.sleep(1)
        await until(lambda: self.watch.loaded and not self.stack.hub.live)
        await asyncio.sleep(5)  # a tab's next look for other clients' runs
        await until(lambda: not self.stack.hub.live and not self.watch.problem)
        while self.watch.has_older:
            await self.watch.load_older()
        await idle()
        if self.broken:
            raise self.broken[0]
        live = self.watch.turns
        check_end(self.agent, live)
        for key, run in self.agent.runs.items():
            assert key in self.stopped or not run.cancels, "a cancel that the user did not ask for"
            assert key in self.stopped or run.status != "interrupted", "cancelled by watching it"
            events, _ = await self.stack.log.events(run.id)
            jumbled = self.rng.sample(events * 2, 2 * len(events))
            assert replay(jumbled) == replay(events), "the order of events mattered"
        assert outline(await self.stack.cold(self.thread.id)) == outline(live), "a cold load differs"
