import httpx
from playwright.sync_api import expect

from tests.support.chat import open_chat
from tests.support.metrics import read_metrics
from tests.support.servers import free_port, wait_until


def test_metrics_follow_runs_and_viewers_and_stay_off_the_public_port(start_threadfold, gateway, page):
    port = free_port()
    server = start_threadfold(gateway.url, env={"THREADFOLD_METRICS_PORT": str(port)})
    assert httpx.get(f"{server.url}/metrics").status_code == 404
    idle = read_metrics(port)
    assert (idle["runs"], idle["viewers"], idle["gaps_total"], idle["reconnects_total"]) == (0, 0, 0, 0)

    thread = gateway.new_thread()
    run = thread.start_elsewhere("Count", window=2).echo()
    run.say("One, two, three, four, five, six")
    expect(open_chat(page, server.url, thread).get_by_text("five, six")).to_be_visible()
    wait_until(lambda: read_metrics(port)["gaps_total"], "the gap to be counted")
    busy = read_metrics(port)
    assert (busy["runs"], busy["viewers"]) == (1, 1)
    assert busy["tasks"] > idle["tasks"]

    run.finish()
    page.close()
    wait_until(lambda: (now := read_metrics(port))["runs"] == now["viewers"] == 0, "the gauges to fall")
    wait_until(lambda: read_metrics(port)["lag_seconds_count"], "a sample of the lag")
