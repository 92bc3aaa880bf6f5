"""Two replicas on a real PostgreSQL, with every poll too slow to matter."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

import psycopg
import pytest

from chat_app.background import repeat
from chat_app.fold.messages import Prompt
from chat_app.runs.reconnecting import Pace
from chat_app.storage.database import Database
from chat_app.threads import model
from tests.support.clock import until
from tests.support.inprocess import InProcessGateway
from tests.support.stack import Stack, words

NEVER = 3600
LISTENERS = "FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle' AND query LIKE 'LISTEN%'"


@asynccontextmanager
async def replica(gateway, url, folder):
    async with Stack(gateway, Database(url, folder)) as stack:
        stack.hub.context = replace(stack.hub.context, pace=Pace(takeover=NEVER))
        listening = asyncio.create_task(repeat(stack.log.bus.listen, 0.01))
        yield stack
        listening.cancel()
    stack.database.engine.dispose()


def listeners(url, column="pid"):
    with psycopg.connect(url, autocommit=True) as connection:
        return {row[0] for row in connection.execute(f"SELECT {column} {LISTENERS}")}


@pytest.mark.parametrize("after_a_break", [False, True])
async def test_a_replica_hears_of_a_run_and_of_each_write(postgres_url, tmp_path, monkeypatch, after_a_break):
    monkeypatch.setattr(model, "POLL_SECONDS", NEVER)
    gateway = InProcessGateway()
    thread = gateway.new_thread()
    async with replica(gateway, postgres_url, tmp_path) as writer, replica(gateway, postgres_url, tmp_path) as reader:
        tab = await reader.open(thread.id)
        await until(lambda: len(listeners(postgres_url)) == 2)
        if after_a_break:
            broken = listeners(postgres_url)
            listeners(postgres_url, "pg_terminate_backend(pid)")
            await until(lambda: len(listeners(postgres_url) - broken) == 2)
        await writer.send(thread.id, Prompt("p", "Go"))
        run = gateway.next_run().echo()
        await until(lambda: words(tab.turns) == ["Go"])
        for said in ("One", "One and two"):
            run.chunk("a", said.removeprefix("One") or said)
            await until(lambda said=said: words(tab.turns) == ["Go", said])
        run.finish()
        await until(lambda: not tab.turns[-1].active)
        assert len(gateway.joins) == 1
