"""How long a seek takes in a run of 50,000 events, from moving the slider to the painted transcript."""

import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser

from benchmarks import texts
from benchmarks.rig import Meter, chromium, new_page, print_row
from chat_app.fold import events as ev
from chat_app.fold.messages import Call, Prompt, Reply, Result
from chat_app.fold.text import paged
from chat_app.runs.run_file import encode_run
from tests.support.conversation import pieces
from tests.support.servers import Threadfold

EVENTS, CHUNK, SEEKS = 50_000, 5, 40
# The slider's label comes from the server with the rows, and the second frame begins once they are painted.
SEEK = """async (slider, position) => {
  const frame = () => new Promise(requestAnimationFrame), began = performance.now();
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(slider, position);
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  do await frame(); while (!slider.ariaValueText.startsWith(`Event ${position} `));
  await frame();
  return performance.now() - began;
}"""


def reply(name: str, size: int, *calls: Call) -> Iterator[ev.Change]:
    text = texts.text("prose", size, seed=len(name) + size + sum(name.encode()))[:size]
    yield from (ev.MessageDelta(name, piece) for piece in pieces(text, CHUNK))
    yield ev.MessageStored(Reply(name, paged(text), calls=calls, stored=True))


def one_answer() -> Iterator[ev.Change]:
    return reply("answer", EVENTS * CHUNK)


def many_steps() -> Iterator[ev.Change]:
    for step in range(500):
        read = Call(f"call{step}", "read_file", {"path": (f"/mnt/notes/{step}.md",)})
        yield from reply(f"step{step}", (EVENTS // 500 - 2) * CHUNK, read)
        yield ev.CallFinished(read.id, Result(read.tool, text=texts.text("prose", 1500, step)))


def measure(browser: Browser, body: Iterator[ev.Change], file: Path) -> list[str]:
    changes = [ev.RunStarted(), ev.UserMessageCreated(Prompt("p", "Go")), *body, ev.RunSucceeded()]
    file.write_bytes(encode_run([ev.Event("run", seq, seq / 100, each) for seq, each in enumerate(changes, 1)]))
    with Threadfold(args=["replay", str(file)]) as server, new_page(browser) as page:
        began = time.monotonic()
        page.goto(server.url)
        slider = page.get_by_role("slider")
        slider.wait_for()
        opening = time.monotonic() - began
        positions = [1, len(changes), 2, len(changes) - 3, *random.Random(1).sample(range(3, EVENTS), SEEKS)]
        times, meter = [], Meter(page, server)
        before = meter.read()
        for position in positions:
            page.wait_for_timeout(200)
            times.append(slider.evaluate(SEEK, position))
        server_ms, _, browser_ms = ((now - was) / len(times) for was, now in zip(before, meter.read(), strict=True))
    figures = (statistics.median(times), max(times), server_ms, browser_ms)
    return [f"{len(changes):,}", f"{opening:.1f}", *(f"{each:.0f}" for each in figures)]


def main() -> None:
    seeks = ["median seek, ms", "slowest seek, ms", "server CPU a seek, ms", "main thread a seek, ms"]
    print_row(["run", "events", "opening, s", *seeks], heading=True)
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        for name, body in (("one answer", one_answer()), ("500 steps", many_steps())):
            print_row([name, *measure(browser, body, Path(folder) / "run.jsonl")])
