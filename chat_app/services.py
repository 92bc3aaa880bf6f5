"""The long-lived parts of the process, built from the settings."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import cache

from chat_app.auth.sign_in import SignIn
from chat_app.bridge.connection import Connection
from chat_app.bridge.errors import NotFound
from chat_app.bridge.http import new_client
from chat_app.bridge.redaction import Redactor
from chat_app.runs.background import repeat
from chat_app.runs.claims import Claims
from chat_app.runs.database import Database, DatabaseError
from chat_app.runs.dispatch import Dispatcher
from chat_app.runs.follower import Workplace
from chat_app.runs.hub import Hub
from chat_app.runs.log import RETRY_SECONDS, RunLog
from chat_app.runs.marks import mark_run
from chat_app.runs.search import index_run
from chat_app.settings import Settings, get_settings

UPKEEP_SECONDS = 3600

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Services:
    connection: Connection
    database: Database
    hub: Hub
    dispatcher: Dispatcher
    sign_in: SignIn


def connect(settings: Settings) -> Connection:
    api_key = settings.backend_api_key.get_secret_value() if settings.backend_api_key else ""
    return Connection(new_client(settings.backend or "", api_key), Redactor([*settings.redact, api_key]))


@cache
def get_services() -> Services:
    settings = get_settings()
    if settings.replay_file:
        raise NotFound("This server only replays a file.", 404)
    connection = connect(settings)
    database = Database(settings.database_url, settings.data_dir)
    hub = Hub(Workplace(RunLog(database, on_settled=[index_run, mark_run]), Claims(database)))
    return Services(connection, database, hub, Dispatcher(hub), SignIn(settings, connection, database))


@asynccontextmanager
async def running() -> AsyncIterator[None]:
    if get_settings().replay_file:
        yield
        return
    services = get_services()
    jobs = [
        repeat(services.hub.log.keep_writing, RETRY_SECONDS),
        repeat(_upkeep, UPKEEP_SECONDS),
        services.sign_in.keep_checking(),
    ]
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        with _metrics(services.hub):
            yield
    finally:
        await services.hub.close()
        for task in tasks:
            task.cancel()
        await services.connection.client.aclose()


def _metrics(hub: Hub) -> AbstractContextManager[None]:
    settings = get_settings()
    if settings.metrics_port is None:
        return nullcontext()
    from chat_app.metrics import serving_metrics

    return serving_metrics(hub, settings.metrics_host, settings.metrics_port)


async def _upkeep() -> None:
    """Its first pass also brings the schema up to date before anyone waits for that."""
    days = get_settings().retention_days
    try:
        await get_services().hub.log.delete_before(time.time() - days * 86400 if days else 0)
    except DatabaseError as error:
        logger.error("The run log cannot be used: %s", error)
