"""Many runs at once on one server process, each watched by its own tab, with the run log on."""

import asyncio
import os
import re
import statistics
import time
from contextlib import AsyncExitStack
from typing import Any

from benchmarks import texts
from benchmarks.rig import cpu_seconds, print_row, served
from benchmarks.tabs import Tab, open_tab
from tests.support.conversation import Run, message, pieces
from tests.support.gateway import Gateway
from tests.support.servers import Threadfold

RATE, SECONDS = 50, 20
PADDING = {"response_metadata": {f"field_{number}": "x" * 30 for number in range(18)}}  # a real frame is about 1 KB
COUNTS = [int(count) for count in os.environ.get("RUNS", "1,50,75,100").split(",")]


class Stream:
    """One run's text, with a numbered mark now and then whose way to the tab is timed."""

    def __init__(self, number: int) -> None:
        self.text = texts.text("prose", RATE * SECONDS * 5, seed=number)
        self.sent: dict[str, float] = {}
        self.lags: list[float] = []

    async def play(self, run: Run) -> None:
        run.echo()
        start, whole = time.monotonic(), ""
        for number, piece in enumerate(pieces(self.text, 5)[: RATE * SECONDS]):
            await asyncio.sleep(start + number / RATE - time.monotonic())
            if number % 5 == 0 and re.fullmatch(r"[a-z]* [a-z]+", piece):
                piece = piece.replace(" ", f" Z{number}Z ")
                self.sent[f"Z{number}Z"] = time.monotonic()
            run.chunk("a", piece, **PADDING)
            whole += piece
        run.commit(message("ai", whole, id="a"))
        run.finish()

    def see(self, patch: list[Any]) -> None:
        now = time.monotonic()
        self.lags += [now - self.sent.pop(mark) for mark in set(re.findall(r"Z\d+Z", str(patch))) if mark in self.sent]


async def watch(tab: Tab, stream: Stream, number: int, count: int) -> None:
    tab.on_patch = stream.see
    await asyncio.sleep(3 * number / count)
    await tab.send(str(number))
    await tab.until("status", "running")
    await tab.until("status", "succeeded")


async def open_a_big_thread(server: Threadfold, thread_id: str) -> None:
    await asyncio.sleep(SECONDS / 2)
    async with open_tab(server, thread_id):
        pass


async def share_of_a_core(server: Threadfold) -> float:
    """While every run is going."""
    await asyncio.sleep(5)
    cpu, began = cpu_seconds(server), time.monotonic()
    await asyncio.sleep(SECONDS - 6)
    return (cpu_seconds(server) - cpu) / (time.monotonic() - began)


async def measure(gateway: Gateway, server: Threadfold, count: int, disturbed: bool) -> None:
    gateway.reset()
    streams = [Stream(number) for number in range(count)]
    gateway.on_run = lambda run: streams[int(run.text)].play(run)
    big = texts.filled_thread(gateway, 5000 if disturbed else 4)
    big.add_turn("And in full?", texts.text("prose", 200_000))
    async with AsyncExitStack() as stack:
        tabs = [await stack.enter_async_context(open_tab(server, texts.filled_thread(gateway, 8).id)) for _ in streams]
        others = []
        if disturbed:
            (await stack.enter_async_context(open_tab(server, tabs[0].thread_id))).confirms = False
            others = [open_a_big_thread(server, big.id)]
        watching = [
            watch(tab, stream, number, count) for number, (tab, stream) in enumerate(zip(tabs, streams, strict=True))
        ]
        share, *_ = await asyncio.gather(share_of_a_core(server), *watching, *others)
    lags = [lag * 1000 for stream in streams for lag in stream.lags]
    p50, p95 = statistics.median(lags), statistics.quantiles(lags, n=20)[-1]
    rate = statistics.mean(tab.patches for tab in tabs) / SECONDS
    name = f"{count}, a stalled tab and a 5,000-message thread opening" if disturbed else count
    lost = sum(len(stream.sent) for stream in streams)
    print_row([name, f"{share:.0%}", f"{rate:.0f}", f"{p50:.0f}", f"{p95:.0f}", f"{max(lags):.0f}", lost])


def main() -> None:
    print_row(["Runs", "Share of a core", "Frames a second", "Lag p50, ms", "p95", "Worst", "Marks lost"], heading=True)
    with served() as (gateway, server):
        for count, disturbed in [*((count, False) for count in COUNTS), (25, True)]:
            asyncio.run(measure(gateway, server, count, disturbed))
