"""A gateway behind a bad network."""

import asyncio
from contextlib import aclosing

import httpx

from tests.support.inprocess import InProcessGateway


class FaultyGateway(InProcessGateway):
    def __init__(self, rng, tally):
        super().__init__()
        self._rng, self._tally = rng, tally
        self._rates = {
            fault: rng.choice((0, 0, 0.05, 0.2)) for fault in ("drops", "repeats", "stalls", "delays", "lost requests")
        }
        self.window = rng.choice((3, 6, 16, 256))
        self.history_lags = rng.random() < 0.5
        self.delivered = {}  # by run, the frames that the present follower has been given
        self.on("*", "", self._carry)

    def heal(self):
        self._rates = dict.fromkeys(self._rates, 0)

    def _strikes(self, fault):
        strikes = self._rng.random() < self._rates[fault]
        self._tally[fault] += strikes
        return strikes

    async def _carry(self, proceed):
        """Requests and answers are each held up or lost, so that they overtake each other and the stream."""
        await self._travel()
        response = proceed()
        await self._travel()
        return response

    async def _travel(self):
        if self._strikes("delays"):
            await asyncio.sleep(self._rng.uniform(0, 0.6))
        if self._rng.random() < 0.25 and self._strikes("lost requests"):
            raise httpx.ReadError("lost")

    async def stream(self, run, cursor):
        if not cursor:
            self.delivered.pop(run.id, None)
        delivered = self.delivered.setdefault(run.id, [])
        async with aclosing(super().stream(run, cursor)) as frames:
            async for frame in frames:
                if self._strikes("drops"):
                    yield frame[: self._rng.randrange(len(frame) - 1)]
                    raise httpx.RemoteProtocolError("dropped")
                self._tally["gaps"] += frame.startswith(b"event: gap")
                yield frame
                if b"\nid: " in frame:
                    delivered.append(frame)
                if delivered and self._strikes("repeats"):
                    for repeat in self._rng.choices(delivered[-5:], k=2):
                        yield repeat
                if self._strikes("stalls"):
                    await asyncio.sleep(self._rng.uniform(0, 0.8))
