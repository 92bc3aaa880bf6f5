"""The server below its pages (backend, dispatcher, hub, log and watches) on an in-process transport."""

import asyncio
import atexit
import functools
import math
import shutil
import tempfile
from pathlib import Path

from msgspec.structs import replace

from chat_app.backends.base import RunRequest
from chat_app.backends.connection import Connection
from chat_app.backends.http.client import new_client
from chat_app.backends.users import ANYONE
from chat_app.fold.messages import Prompt
from chat_app.fold.subtasks import TASK_TOOL, call_status, card_of
from chat_app.fold.text import joined
from chat_app.redaction import Redactor
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.turns import RenderOptions
from chat_app.render.transcript.window import RowWindow
from chat_app.runs.claims import Claims
from chat_app.runs.follower import FollowerContext
from chat_app.runs.hub import Hub
from chat_app.storage.database import Database
from chat_app.storage.log import RunLog
from chat_app.storage.schema import batches, runs
from chat_app.threads.dispatch import Dispatcher
from chat_app.threads.model import ThreadModel
from chat_app.threads.open_threads import OpenThreads
from tests.support.clock import idle, until


@functools.cache
def scratch_database():
    """Migrating takes longer than most tests, so they share one database and leave it empty."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Database(None, Path(folder))


class Stack:
    user = ANYONE

    def __init__(self, transport, database=None, secrets=()):
        self.connection = Connection(new_client("http://backend.test", transport=transport), Redactor(secrets))
        self.database = database or scratch_database()

    async def __aenter__(self):
        self._start()
        return self

    async def __aexit__(self, *_):
        await self._kill()
        if self.database is scratch_database():
            await self.log.delete_before(math.inf)

    def _start(self):
        self.log = RunLog(self.database)
        self.hub = Hub(FollowerContext(self.log, Claims(self.database)))
        self.dispatcher = Dispatcher(self.hub)
        self.open_threads = OpenThreads(self.hub)
        self._tasks = {None: asyncio.create_task(self.log.keep_writing())}

    async def _kill(self):
        await asyncio.sleep(0)
        sends = [sending.task for sending in self.dispatcher._sending.values()]
        tasks = [*self._tasks.values(), *sends, *(run.task for run in self.hub.live.values())]
        for task in tasks:
            task.cancel()
        for outcome in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome

    async def restart(self, log="full"):
        """The log is left "full", "partial" (killed with a batch unwritten) or "absent". Open tabs are gone."""
        if log == "full":
            await self.log.flush()
        await self._kill()
        if log == "absent":
            await self.log.delete_before(math.inf)
        self._start()

    async def backend(self, user=None):
        return await self.connection.backend(user or self.user)

    def watch(self, thread_id, run_hint="", user=None):
        """A tab that has begun to open the thread."""
        watch = ThreadModel(self.hub, lambda: self.backend(user), thread_id)
        self._tasks[watch] = asyncio.create_task(watch.keep_current())
        if run_hint:
            self._tasks[watch, run_hint] = asyncio.create_task(watch.rejoin(run_hint))
        return watch

    async def open(self, thread_id, **options):
        watch = self.watch(thread_id, **options)
        await until(lambda: watch.loaded or watch.problem)
        await idle()
        return watch

    async def close(self, watch):
        task = self._tasks.pop(watch)
        assert task.cancel(), task.exception()
        await asyncio.wait([task])

    async def cold(self, thread_id, log="full"):
        """The turns that a restarted server shows once scrolled to the top."""
        await self.restart(log)
        watch = await self.open(thread_id)
        await until(lambda: watch.loaded)
        while watch.has_older:
            await watch.load_older()
        await self.close(watch)
        return watch.turns

    async def send(self, thread_id, request):
        """`request` is a RunRequest or a Prompt."""
        request = RunRequest(request) if isinstance(request, Prompt) else request
        prepare = functools.partial(asyncio.sleep, 0, request)
        await self.dispatcher.send(await self.backend(), thread_id, request.prompt.id, prepare)

    async def stop(self, thread_id):
        await self.dispatcher.stop(await self.backend(), thread_id)

    async def logged_bytes(self):
        """All that the log's tables hold."""
        await self.log.flush()
        rows = await self.database.run(lambda db: [*db.execute(runs.select()), *db.execute(batches.select())])
        return b"\n".join(each if isinstance(each, bytes) else str(each).encode() for row in rows for each in row)


async def settled(watch):
    """Waits until no run is going and the tab has taken its last look at the thread."""
    await until(lambda: watch.turns and not any(turn.active for turn in watch.turns))
    await idle()
    return watch.turns


def words(turns):
    """The text of every message, in order."""
    messages = (turn.messages[key] for turn in turns for key in turn.order)
    return [each.text if isinstance(each, Prompt) else joined(each.text) for each in messages]


def outline(turns):
    """All that the turns say, without clock readings, for comparing one view with another."""
    return [
        (turn.status, turn.failure, turn.interrupts, turn.orphans, [_outlined(turn, key) for key in turn.order])
        for turn in turns
    ]


def _outlined(turn, key):
    message = turn.messages[key]
    if isinstance(message, Prompt):
        return (key, message.text, message.files, message.answers)
    calls = [
        (call.id, call.tool, call.args, call.result, call_status(turn, message, call))
        + ((replace(card_of(turn, message, call), started_at=0, ended_at=0),) if call.tool == TASK_TOOL else ())
        for call in message.calls
    ]
    return (key, joined(message.text), joined(message.reasoning), message.incomplete, message.failure, calls)


def new_window(show_details=True):
    return RowWindow(RenderOptions(FileUrls("", "t"), show_details))


def rows_of(turns, opened=False, show_details=True):
    """The rows of all the turns; if `opened`, with every step, card and piece of reasoning unfolded."""
    window = new_window(show_details)
    window.update(turns)
    while window.hidden_turns:
        window.reveal_more()
        window.update(turns)
    if opened:
        for row in window.rows:
            window.toggle(row.step.key if row.view == "step" else row.key)
        window.update(turns)
    return window.rows
