"""Prometheus metrics, on a port of their own so that the proxy does not publish them."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from chat_app.runs.hub import Hub
from chat_app.threads.open_threads import OpenThreads

LAG_SAMPLE_SECONDS = 0.25
COUNTERS = {
    "reconnects": "Times that a run's stream broke and was joined again.",
    "gaps": "Times that the backend no longer had the frames that a run's reader needed.",
}


class HubCollector(Collector):
    """Read from the metrics server's thread, so it still answers while the event loop is stuck."""

    def __init__(self, hub: Hub, open_threads: OpenThreads) -> None:
        self._hub = hub
        self._open_threads = open_threads
        self._loop = asyncio.get_running_loop()

    def collect(self) -> Iterator[Metric]:
        hub = self._hub
        yield GaugeMetricFamily("threadfold_runs", "Live runs that this instance follows.", len(hub.live))
        yield GaugeMetricFamily("threadfold_viewers", "Tabs that have a thread open.", self._open_threads.tab_count)
        yield GaugeMetricFamily("threadfold_tasks", "Unfinished asyncio tasks.", len(asyncio.all_tasks(self._loop)))
        yield GaugeMetricFamily("threadfold_log_failing", "1 while the run log is unusable.", bool(hub.log.trouble))
        for name, meaning in COUNTERS.items():
            yield CounterMetricFamily(f"threadfold_{name}", meaning, hub.context.counts[name])


@contextmanager
def serving_metrics(hub: Hub, open_threads: OpenThreads, host: str, port: int) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(HubCollector(hub, open_threads))
    ProcessCollector(registry=registry)
    lag = Histogram("threadfold_lag_seconds", "How late the event loop runs work that is due.", registry=registry)
    server, _ = start_http_server(port, host, registry)
    sampling = asyncio.create_task(_sample_lag(lag))
    try:
        yield
    finally:
        sampling.cancel()
        server.shutdown()
        server.server_close()


async def _sample_lag(lag: Histogram) -> None:
    while True:
        due = time.monotonic() + LAG_SAMPLE_SECONDS
        await asyncio.sleep(LAG_SAMPLE_SECONDS)
        lag.observe(max(0, time.monotonic() - due))
