"""The long-lived parts of the process, built from the settings."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache

from chat_app.auth.sign_in import SignIn
from chat_app.backends.connection import Connection
from chat_app.backends.errors import NotFound
from chat_app.backends.http.client import new_client
from chat_app.backends.users import ANYONE, User
from chat_app.background import repeat
from chat_app.redaction import Redactor
from chat_app.runs.claims import Claims
from chat_app.runs.follower import FollowerContext
from chat_app.runs.hub import Hub
from chat_app.search.indexing import index_run
from chat_app.settings import Settings, get_settings
from chat_app.storage.database import Database, DatabaseError
from chat_app.storage.log import RETRY_SECONDS, RunLog
from chat_app.storage.marks import mark_run
from chat_app.storage.search_index import drop_deleted_words
from chat_app.threads.attachments import Attachments
from chat_app.threads.deleted_elsewhere import DeletedElsewhere
from chat_app.threads.dispatch import Dispatcher
from chat_app.threads.erasure import erase_before, users_with_rows
from chat_app.threads.listing import Listings
from chat_app.threads.open_threads import OpenThreads
from chat_app.threads.queue import Queues
from chat_app.threads.removal import Remover
from chat_app.threads.sending import Sender
from chat_app.threads.upkeep import TEND_SECONDS, Upkeep

HOUR_SECONDS = 3600

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Services:
    connection: Connection
    database: Database
    hub: Hub
    dispatcher: Dispatcher
    sign_in: SignIn
    attachments: Attachments
    remover: Remover
    upkeep: Upkeep
    open_threads: OpenThreads
    listings: Listings
    queues: Queues
    sender: Sender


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
    hub = Hub(FollowerContext(RunLog(database, on_settled=[index_run, mark_run]), Claims(database)))
    dispatcher, attachments, deleted = Dispatcher(hub), Attachments(hub), DeletedElsewhere(hub)
    hub.log.on_settled.append(deleted.notice_run)
    open_threads, queues = OpenThreads(hub), Queues(hub, dispatcher)
    return Services(
        connection=connection,
        database=database,
        hub=hub,
        dispatcher=dispatcher,
        sign_in=SignIn(settings, connection, database),
        attachments=attachments,
        remover=Remover(hub, dispatcher),
        upkeep=Upkeep(connection, attachments, deleted),
        open_threads=open_threads,
        listings=Listings(hub),
        queues=queues,
        sender=Sender(open_threads, queues, attachments),
    )


@asynccontextmanager
async def running() -> AsyncIterator[None]:
    if get_settings().replay_file:
        yield
        return
    services = get_services()
    jobs = [
        repeat(services.hub.log.keep_writing, RETRY_SECONDS),
        repeat(_apply_retention, HOUR_SECONDS),
        repeat(_tend_those_here, TEND_SECONDS),
        repeat(_tend_everyone, HOUR_SECONDS),
        services.sign_in.keep_checking(),
    ]
    if services.database.shared:
        jobs.append(repeat(services.hub.log.bus.listen, RETRY_SECONDS))
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        with _metrics(services):
            yield
    finally:
        await services.hub.close()
        for task in tasks:
            task.cancel()
        await services.remover.close()
        await services.connection.client.aclose()
        try:
            await asyncio.to_thread(services.database.close, drop_deleted_words)
        except DatabaseError as error:
            logger.error(
                "What was deleted could not be scrubbed from the database. The next stop tries again: %s", error
            )


def _metrics(services: Services) -> AbstractContextManager[None]:
    settings = get_settings()
    if settings.metrics_port is None:
        return nullcontext()
    from chat_app.metrics import serving_metrics

    return serving_metrics(services.hub, services.open_threads, settings.metrics_host, settings.metrics_port)


async def _tend_those_here() -> None:
    sign_in = get_services().sign_in
    logins = [sign_in.anonymous] if sign_in.method == "none" else sign_in.logins.active.values()
    await get_services().upkeep.tend({login.user.id: login.user for login in logins}.values())


async def _tend_everyone() -> None:
    """Where we sign people in ourselves, the backend can be asked without them. DeerFlow's accounts need a visit."""
    services = get_services()
    if services.sign_in.method in ("oidc", "proxy"):
        with suppress(DatabaseError):
            user_ids = await users_with_rows(services.database)
            await services.upkeep.tend(User(each, owns_threads=each != ANYONE.id) for each in user_ids)


async def _apply_retention() -> None:
    """Its first pass also brings the schema up to date before anyone waits for that."""
    days = get_settings().retention_days
    try:
        await erase_before(get_services().hub.log, time.time() - days * 86400 if days else 0)
    except DatabaseError as error:
        logger.error("The run log cannot be used: %s", error)
