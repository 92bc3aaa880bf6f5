"""The server's memory: what an idle tab holds, and whether two thousand runs leave anything behind."""

import asyncio
from contextlib import AsyncExitStack

from benchmarks import texts
from benchmarks.rig import cpu_seconds, memory_mb, print_row, served
from benchmarks.tabs import open_tab
from tests.support.conversation import Run
from tests.support.gateway import Gateway
from tests.support.servers import Threadfold

IDLE_TABS, IDLE_SECONDS, RUNS, AT_ONCE = 100, 16, 2000, 10


async def answer(run: Run) -> None:
    await asyncio.sleep(0.1)
    run.echo().say(texts.text("prose", 4000), size=40)
    await asyncio.sleep(0.1)
    run.finish()


async def one_run(gateway: Gateway, server: Threadfold) -> None:
    thread = gateway.new_thread()
    async with open_tab(server, thread.id) as tab:
        await tab.send("Go")
        await tab.until("status", "succeeded")
    del gateway.threads[thread.id]


async def runs(gateway: Gateway, server: Threadfold) -> None:
    gateway.on_run = answer
    for done in range(AT_ONCE, RUNS + 1, AT_ONCE):
        await asyncio.gather(*(one_run(gateway, server) for _ in range(AT_ONCE)))
        if done % 250 == 0:
            print_row([f"After {done:,} runs, each in a new tab", f"{memory_mb(server):.0f} MB"])


async def idle_tabs(gateway: Gateway, server: Threadfold, messages: int) -> None:
    thread = texts.filled_thread(gateway, messages)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(open_tab(server, thread.id))
        before = memory_mb(server)
        for _ in range(IDLE_TABS):
            await stack.enter_async_context(open_tab(server, thread.id))
        await asyncio.sleep(3)
        cpu = cpu_seconds(server)
        await asyncio.sleep(IDLE_SECONDS)
        share = (cpu_seconds(server) - cpu) / IDLE_SECONDS / IDLE_TABS
        each = (memory_mb(server) - before) / IDLE_TABS
    print_row([f"An idle tab on a thread of {messages:,} messages", f"{each:.2f} MB, {share:.2%} of a core"])


def main() -> None:
    print_row(["Server", "Memory"], heading=True)
    with served() as (gateway, server):
        asyncio.run(runs(gateway, server))
    for messages in (8, 5000):
        with served() as (gateway, server):
            asyncio.run(idle_tabs(gateway, server, messages))
