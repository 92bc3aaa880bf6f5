"""All else that a user waits for, on a small and a large input. Timed in the page, to the frame that shows it."""

import statistics
import time
from collections.abc import Callable

from playwright.sync_api import Browser, Page, expect

from benchmarks import texts
from benchmarks.rig import chromium, new_page, print_row, served
from tests.support.chat import composer, expect_idle, open_chat
from tests.support.conversation import Thread, call, message, new_id, result
from tests.support.gateway import Gateway
from tests.support.relay import Relay
from tests.support.servers import Threadfold

REPEATS = 5


def timed(page: Page, action: str, shown: str) -> float:
    return page.evaluate(
        f"""async () => {{
          const $ = selector => document.querySelector(selector), start = performance.now();
          const says = text => $(".transcript").innerText.includes(text);
          {action};
          do await new Promise(requestAnimationFrame); while (!({shown}));
          return performance.now() - start;
        }}"""
    )


def own_message(page: Page, gateway: Gateway, server: Threadfold, large: bool) -> float:
    with Relay(server.port, delay=0.05) as relay:
        open_chat(page, relay.url, texts.filled_thread(gateway, 5000 if large else 4))
        composer(page).fill("My own words")
        page.wait_for_timeout(500)
        took = timed(page, "$('#composer').form.requestSubmit()", "says('My own words')")
        gateway.next_run().answer("Noted")
        expect_idle(page)
    return took


def _switch(page: Page, gateway: Gateway, server: Threadfold, target: Thread, words: str) -> float:
    open_chat(page, server.url, gateway.new_thread(turns=1))
    link = f"a[href$='{target.id}']"
    expect(page.locator(link)).to_be_visible()
    page.wait_for_timeout(500)
    return timed(page, f'$("{link}").click()', f"says('{words}')")


def switch_thread(page: Page, gateway: Gateway, server: Threadfold, large: bool) -> float:
    return _switch(page, gateway, server, texts.filled_thread(gateway, 5000 if large else 4), "thread-end")


def switch_to_answer(page: Page, gateway: Gateway, server: Threadfold, large: bool) -> float:
    thread = gateway.new_thread()
    thread.add_turn("Write", texts.text("prose", 200_000 if large else 2000) + "answer-end")
    return _switch(page, gateway, server, thread, "answer-end")


def older_page(page: Page, gateway: Gateway, server: Threadfold, large: bool) -> float:
    open_chat(page, server.url, texts.filled_thread(gateway, 5000 if large else 200))
    scroll = "const list = $('.transcript .scroller'); list.scrollTop = 0"
    took = [timed(page, scroll, "list.scrollTop > 500") for _ in range(120 if large else 3)]
    return statistics.mean(took[-10:])


def open_step(page: Page, gateway: Gateway, server: Threadfold, large: bool) -> float:
    thread, run_id, read = texts.filled_thread(gateway, 5000 if large else 4), new_id(), call("ls", description="Last")
    output = result(read, texts.text("prose", 1_000_000 if large else 1000))
    for each in (message("human", "Look"), message("ai", "", tool_calls=[read]), output, message("ai", "Seen")):
        thread.store(each, run_id)
    open_chat(page, server.url, thread)
    expect(page.get_by_text("Seen")).to_be_visible()
    page.wait_for_timeout(500)
    return timed(page, "[...document.querySelectorAll('.step-line')].at(-1).click()", "$('.step-details')")


Wait = Callable[[Page, Gateway, Threadfold, bool], float]
WAITS: dict[str, Wait] = {
    "Own message on screen, at 100 ms round trip (4 / 5,000 messages)": own_message,
    "Switch thread (4 / 5,000 messages)": switch_thread,
    "Switch to one long answer (2 / 200 KB)": switch_to_answer,
    "Older turns (first ones / with about 4,000 messages loaded)": older_page,
    "Open a step (1 KB / 1 MB result)": open_step,
}


def median_of(wait: Wait, browser: Browser, gateway: Gateway, server: Threadfold, large: bool) -> str:
    took = []
    for _ in range(1 if wait is older_page else REPEATS):
        gateway.reset()
        page = new_page(browser)
        took.append(wait(page, gateway, server, large))
        page.context.close()
    return f"{statistics.median(took):.0f}"


def start_up(backend: str | None) -> str:
    with Threadfold(backend) as server:
        took = []
        for _ in range(REPEATS):
            server.stop()
            began = time.monotonic()
            server.start()
            took.append(time.monotonic() - began)
    return f"{statistics.median(took) * 1000:.0f}"


def main() -> None:
    print_row(["Wait", "Small, ms", "Large, ms"], heading=True)
    with served() as (gateway, server), chromium() as browser:
        for name, wait in WAITS.items():
            print_row([name, *(median_of(wait, browser, gateway, server, large) for large in (False, True))])
        print_row(["Start of the command (--backend / built-in backend)", start_up(gateway.url), start_up(None)])
