"""Costs that are the same on every machine. Timings are in benchmarks/."""

import re
import time

import pytest

from benchmarks import texts
from chat_app.state.live import Live
from chat_app.views.feed import CONFIRM_EVERY, MAX_UNCONFIRMED
from tests.support.chat import open_chat
from tests.support.conversation import pieces
from tests.support.metrics import read_metrics
from tests.support.servers import free_port, wait_until
from tests.support.tab import Tab, name_of

PATCH = re.compile(r'live____live":\{"patch_rx_state_":\[\d')


def patches(tab):
    return [frame for frame in tab.frames if PATCH.search(frame)]


def stream(tab, run, chunks, confirm=True):
    """One patch for each chunk, so that the bytes do not depend on timing. Returns them."""
    start = len(patches(tab))
    for count, chunk in enumerate(chunks, start + 1):
        run.chunk("a", chunk)
        deadline = time.monotonic() + 30
        while len(patches(tab)) < count:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        if confirm and count % CONFIRM_EVERY == 0:
            tab.call(name_of(Live, "confirm"), seq=count)
    return sum(len(frame.encode()) for frame in patches(tab)[start:])


def bytes_for(server, gateway, shape, messages=4, written=0):
    """The socket bytes for each byte of the same 1,200 characters, at the end of what is there already."""
    thread = texts.filled_thread(gateway, messages)
    run = thread.start_elsewhere("Go on").echo()
    head = texts.SHAPES[shape][0]
    with Tab(server, path=f"/chat/{thread.id}") as tab:
        run.chunk("a", texts.text(shape, written + 500))
        run.chunk("a", "so far")
        tab.wait_for('"ready"').wait_for("so far")
        more = "\n" * (shape != "one paragraph") + texts.text(shape, 1200, seed=3).removeprefix(head)[:1200]
        return stream(tab, run, pieces(more, 60)) / len(more.encode())


@pytest.mark.parametrize("shape", ["prose", "one code fence", "one table"])
def test_socket_bytes_stay_in_budget_and_do_not_grow_with_the_thread_or_the_answer(server, gateway, shape):
    small = bytes_for(server, gateway, shape)
    assert small < 7
    assert bytes_for(server, gateway, shape, messages=1000, written=100_000) < 1.3 * small


def test_a_tab_that_stops_confirming_gets_no_queue_and_catches_up_in_one_patch(server, gateway):
    thread = gateway.new_thread()
    run = thread.start_elsewhere("Count").echo()
    with Tab(server, path=f"/chat/{thread.id}") as slow:
        slow.wait_for("Count")
        stream(slow, run, ["x "] * (MAX_UNCONFIRMED - len(patches(slow)) - 2), confirm=False)
        with Tab(server, path=f"/chat/{thread.id}") as other:
            other.wait_for("Count")
            stream(other, run, ["y "] * 10 + ["last"])
        assert len(patches(slow)) == MAX_UNCONFIRMED
        slow.call(name_of(Live, "confirm"), seq=MAX_UNCONFIRMED)
        slow.wait_for("y y last")
        assert len(patches(slow)) == MAX_UNCONFIRMED + 1


def test_the_first_load_stays_in_budget(page, server, gateway):
    open_chat(page, server.url, texts.filled_thread(gateway, 200))
    loaded = page.evaluate("performance.getEntries().reduce((sum, entry) => sum + (entry.decodedBodySize ?? 0), 0)")
    assert 400_000 < loaded < 760_000


def test_thirty_opens_and_closes_leave_no_task_behind(start_threadfold, gateway, page):
    port = free_port()
    server = start_threadfold(gateway.url, env={"THREADFOLD_METRICS_PORT": str(port)})
    run = gateway.new_thread().start_elsewhere("Count").echo()

    def open_and_close():
        open_chat(page.context.new_page(), server.url, run.thread).close()

    def tasks_without_viewers():
        now = read_metrics(port)
        return now["viewers"] == 0 and now["tasks"]

    open_and_close()
    baseline = wait_until(tasks_without_viewers, "the first viewer to leave")
    for _ in range(30):
        open_and_close()
    wait_until(lambda: 0 < tasks_without_viewers() <= baseline + 2, "the viewers' tasks to end")
    assert (run.status, run.cancels, len(run.listeners)) == ("running", 0, 1)
    assert "Traceback" not in server.log
