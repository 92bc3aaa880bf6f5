"""An agent that does random things, and keeps the true account of them."""

import asyncio
from dataclasses import dataclass, field

from tests.support.conversation import message, result
from tests.support.inprocess import compact


@dataclass
class Said:
    prompt_id: str  # of its turn
    text: str
    stored: bool = False
    abandoned: bool = False
    unlisted: bool = False  # for a while it was in neither state nor history
    results: dict[str, str] = field(default_factory=dict)


class Agent:
    def __init__(self, rng, tally, history_lags):
        self._history_lags = history_lags
        self.truth = {}  # every message by its id, in the order of speaking
        self.runs = {}  # by prompt id
        self._rng, self._tally = rng, tally

    def remember(self, thread):
        for item in thread.state["messages"]:
            prompt_id = item["id"] if item["type"] == "human" else list(self.truth)[-1]
            self.truth[item["id"]] = Said(prompt_id, item["content"], stored=True)

    def start(self, run):
        assert run.prompt["id"] not in self.runs, "a message ran twice"
        self.runs[run.prompt["id"]] = run
        self.truth[f"{run.id}-prompt"] = Said(run.prompt["id"], run.text)  # if it is never stored under an id
        self.truth[run.prompt["id"]] = Said(run.prompt["id"], run.text)
        return asyncio.create_task(self._play(run))

    def _does(self, deed, rate):
        does = self._rng.random() < rate
        self._tally[deed] += does
        return does

    async def _pause(self):
        if self._rng.random() < 0.6:
            await asyncio.sleep(self._rng.uniform(0, 0.15))

    async def _play(self, run):
        await self._pause()
        late_echo = self._does("late echoes", 0.3)
        modes, run.modes = run.modes, [] if late_echo else run.modes
        if run.status == "running":
            run.echo()
            self.truth[run.prompt["id"]].stored = True
        run.modes, echo = modes, run.thread.state["messages"][-1:]
        for step in reversed(range(self._rng.randint(1, 3))):
            await self._step(run, calls=self._rng.randint(1, 2) if step else 0)
            if late_echo:
                run.publish("updates", {"Context.before_model": {"messages": echo}})
                late_echo = False
            if step and run.status == "running" and self._does("compactions", 0.25):
                self._compact(run)
        await self._pause()
        run.finish()

    def _compact(self, run):
        compact(run, keep=self._rng.randint(2, 6))
        kept = {item["id"].removesuffix("__user") for item in run.thread.state["messages"]}
        for key, said in self.truth.items():
            said.unlisted |= self._history_lags and said.prompt_id == run.prompt["id"] and key not in kept

    async def _step(self, run, calls):
        if self._does("model retries", 0.15):
            self.truth[await self._stream(run)].abandoned = run.status == "running"
            run.publish("custom", {"type": "llm_retry", "message": "Retrying"})
        key = await self._stream(run)
        if self._does("crashes", 0.04):
            run.publish("error", {"name": "Crash", "message": "The graph broke"})
            run.finish("error")
        if run.status != "running":
            return
        said = self.truth[key]
        made = [{"name": "ls", "args": {"path": f"/{key}"}, "id": f"{key}.{number}"} for number in range(calls)]
        for index, call in enumerate(made):
            run.chunk(key, tool_call_chunks=[call | {"args": f'{{"path": "/{key}"}}', "index": index}])
        run.commit(message("ai", said.text, id=key, tool_calls=made))
        said.stored = True
        for call in self._rng.sample(made, len(made)):
            await self._pause()
            if run.status == "running":
                said.results[call["id"]] = f"found {call['id']}"
                run.commit(result(call, said.results[call["id"]]))

    async def _stream(self, run):
        key = f"a{len(self.truth)}"
        said = self.truth[key] = Said(run.prompt["id"], "")
        for number in range(self._rng.randint(1, 5)):
            await self._pause()
            if run.status == "running":
                said.text += (word := f"{key}w{number};")
                run.chunk(key, word)
        return key
