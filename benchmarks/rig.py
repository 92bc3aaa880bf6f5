"""The real command in front of a stand-in backend, a browser, and meters for both."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright

from tests.support.chromium import find_chromium
from tests.support.gateway import Gateway
from tests.support.servers import Threadfold

T = TypeVar("T")

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]


@contextmanager
def served() -> Iterator[tuple[Gateway, Threadfold]]:
    with Gateway() as gateway, Threadfold(gateway.url) as server:
        yield gateway, server


@contextmanager
def chromium() -> Iterator[Browser]:
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)


def new_page(browser: Browser) -> Page:
    page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
    page.set_default_timeout(30_000)
    return page


def cpu_seconds(server: Threadfold) -> float:
    times = psutil.Process(server.process.pid).cpu_times()
    return times.user + times.system


def memory_mb(server: Threadfold) -> float:
    return psutil.Process(server.process.pid).memory_info().rss / 1e6


class Meter:
    """Running totals for one page: server CPU in ms, socket bytes, and main-thread ms."""

    def __init__(self, page: Page, server: Threadfold) -> None:
        self._server = server
        self._bytes = 0
        self._devtools = page.context.new_cdp_session(page)
        self._devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.on("websocket", lambda socket: socket.on("framereceived", self._count))

    def read(self) -> tuple[float, float, float]:
        metrics = {each["name"]: each["value"] for each in self._devtools.send("Performance.getMetrics")["metrics"]}
        return cpu_seconds(self._server) * 1000, self._bytes, metrics["TaskDuration"] * 1000

    def _count(self, frame: str | bytes) -> None:
        self._bytes += len(frame.encode() if isinstance(frame, str) else frame)


def paced(items: Iterable[T], per_second: float) -> Iterator[T]:
    start = time.monotonic()
    for number, item in enumerate(items):
        time.sleep(max(0.0, start + number / per_second - time.monotonic()))
        yield item


def print_row(cells: Sequence[object], heading: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if heading:
        print("|---" * len(cells) + "|")
