"""The cost of a chunk when what came before it is ten times larger.

Each case fills the page at full speed, then meters the same stretch of chunks at a steady rate, so the large input is
measured at its worst and no fixed cost of starting or settling a run flatters it.
"""

import json
import os
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from playwright.sync_api import Browser, Page, expect

from benchmarks import texts
from benchmarks.rig import Meter, chromium, new_page, paced, print_row, served
from tests.support.chat import button, expect_idle, open_chat, send
from tests.support.conversation import Run, call, message, new_id, pieces, result
from tests.support.gateway import Gateway
from tests.support.servers import Threadfold

RATE, CHUNK, METERED_CHARS = 200, 5, 4000
REPEATS = int(os.environ.get("REPEATS", "2"))
SCROLL_TO_START = """async scroller => {
  while (!scroller.textContent.includes("Question 0")) {
    scroller.scrollTop = 0;
    await new Promise(resolve => setTimeout(resolve, 20));
  }
}"""

# Fills the page, and returns the chunks to meter: each step of the iterator sends one.
Script = Callable[[Page, Run, int], Iterator[None]]


@dataclass(frozen=True)
class Case:
    name: str
    sizes: tuple[int, int]
    script: Script
    grows_thread: bool = False


def answer(shape: str, page: Page, run: Run, size: int, reasoning: bool = False) -> Iterator[None]:
    def stream(text: str) -> None:
        run.chunk("a", "" if reasoning else text, additional_kwargs={"reasoning_content": text if reasoning else ""})

    for piece in pieces(texts.text(shape, size - METERED_CHARS), 4000):
        stream(piece)
    if reasoning:
        button(page, "Thinking…").click()
        button(page, "Jump to latest").click()
    head = texts.SHAPES[shape][0]
    return map(stream, pieces(texts.text(shape, METERED_CHARS, seed=11).removeprefix(head), CHUNK))


def in_a_long_thread(page: Page, run: Run, _: int) -> Iterator[None]:
    return answer("prose", page, run, METERED_CHARS)


def steps(page: Page, run: Run, count: int) -> Iterator[None]:
    def step(number: int) -> Iterator[None]:
        read = call("read_file", description=f"Read part {number}", path=f"/mnt/{number}.md")
        reply = message("ai", texts.text("one paragraph", 150, number % 20), tool_calls=[read])
        for piece in pieces(reply["content"], CHUNK):
            yield run.chunk(reply["id"], piece)
        yield run.commit(reply)
        yield run.commit(result(read, texts.text("prose", 3000, number % 20)))

    for number in range(count - 20):
        list(step(number))
    return (chunk for number in range(count - 20, count) for chunk in step(number))


def subtasks(page: Page, run: Run, count: int) -> Iterator[None]:
    tasks = [call("task", description=f"Survey field {number}", prompt="Count the trees") for number in range(count)]
    run.say("", *tasks)

    def progress(number: int) -> None:
        step = message("ai", "", tool_calls=[call("read_file", path=f"/mnt/{number}.md")])
        event = {"type": "task_running", "task_id": tasks[number % count]["id"], "message": step}
        run.publish("custom", event | {"message_index": number // count + 1})

    # A subagent reports whole steps, far more rarely than a model sends tokens.
    return (progress(number // 10) if number % 10 == 0 else None for number in range(800))


def written_file(page: Page, run: Run, size: int) -> Iterator[None]:
    def stream(fragment: str, **head: str) -> None:
        run.chunk("a", tool_call_chunks=[{"index": 0, "args": fragment, **head}])

    def escaped(length: int, seed: int) -> str:
        return json.dumps(texts.text("one code fence", length, seed).removeprefix("```js\n"))[1:-1]

    stream('{"path": "/mnt/user-data/outputs/farm.js", "content": "', name="write_file", id=new_id())
    for piece in pieces(escaped(size - METERED_CHARS, 7), 4000):
        stream(piece)
    expect(page.get_by_text("const").last).to_be_visible()
    return map(stream, pieces(escaped(METERED_CHARS, 11), CHUNK))


CASES = [
    Case("thread, 500 to 5,000 messages", (500, 5000), in_a_long_thread, grows_thread=True),
    *(Case(f"{shape}, 20 to 200 KB", (20_000, 200_000), partial(answer, shape)) for shape in texts.SHAPES),
    Case("reasoning, 20 to 200 KB", (20_000, 200_000), partial(answer, "prose", reasoning=True)),
    Case("steps, 30 to 300", (30, 300), steps),
    Case("subtasks, 2 to 20", (2, 20), subtasks),
    Case("write_file, 50 to 500 KB", (50_000, 500_000), written_file),
]


def measure(browser: Browser, gateway: Gateway, server: Threadfold, case: Case, size: int) -> list[float]:
    """Server CPU in µs, socket bytes and main-thread µs, per chunk."""
    gateway.reset()
    gateway.window = 10**6
    page = new_page(browser)
    meter = Meter(page, server)
    open_chat(page, server.url, texts.filled_thread(gateway, size if case.grows_thread else 4))
    if case.grows_thread:
        page.locator(".transcript .scroller").evaluate(SCROLL_TO_START)
    send(page, "Go on")
    run = gateway.next_run().echo()
    chunks = case.script(page, run, size)
    before = _once_quiet(page, meter)
    count = sum(1 for _ in paced(chunks, RATE))
    page.wait_for_timeout(200)
    cpu, sent, busy = (now - was for now, was in zip(meter.read(), before, strict=True))
    run.finish("interrupted")
    expect_idle(page)
    page.context.close()
    return [cpu * 1000 / count, sent / count, busy * 1000 / count]


def _once_quiet(page: Page, meter: Meter) -> tuple[float, float, float]:
    reading = meter.read()
    while True:
        page.wait_for_timeout(700)
        was, reading = reading, meter.read()
        if reading[0] - was[0] < 50 and reading[1] - was[1] < 500:
            return reading


def main() -> None:
    print_row(["Grows tenfold", "Server CPU, µs", "Socket bytes", "Main thread, µs"], heading=True)
    with served() as (gateway, server), chromium() as browser:
        for case in (case for case in CASES if os.environ.get("ONLY", "") in case.name):
            runs = [[measure(browser, gateway, server, case, size) for size in case.sizes] for _ in range(REPEATS)]
            small, large = ([*map(statistics.median, zip(*side, strict=True))] for side in zip(*runs, strict=True))
            print_row([case.name, *(f"{a:.0f} → {b:.0f} ({b / a:.2f}x)" for a, b in zip(small, large, strict=True))])
