"""One follower per live run, however many tabs watch. It writes the run, or reads what another replica writes."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError, Conflict, NotFound
from chat_app.fold import events as ev
from chat_app.fold.outcome import RunRecord
from chat_app.fold.turn import Turn
from chat_app.runs.claims import Claims
from chat_app.runs.reconnecting import Pace, RunReader
from chat_app.runs.recorder import Recorder
from chat_app.storage.database import DatabaseError
from chat_app.storage.log import RunKey, RunLog


@dataclass(frozen=True)
class FollowerContext:
    """What all followers of a process share."""

    log: RunLog
    claims: Claims
    pace: Pace = field(default_factory=Pace)
    counts: Counter[str] = field(default_factory=Counter)


class Follower:
    def __init__(
        self,
        context: FollowerContext,
        backend: Backend,
        thread_id: str,
        record: RunRecord,
        publish: Callable[[Turn], None],
        opening: Sequence[ev.Change] = (),
    ) -> None:
        """`opening` is given for a run that we started; any other is taken from the log or adopted."""
        self.user_id = backend.user.id
        self._context = context
        self._backend = backend
        self._record = record
        self._opening = opening
        self._recorder = Recorder(RunKey(backend.user.id, thread_id, record.id), context.log, publish)
        self._reader: RunReader | None = None
        self._stop_wanted = False

    @property
    def turn(self) -> Turn:
        return self._recorder.turn

    async def run(self) -> None:
        """Until the run settles. A BackendError detaches it and leaves the run as it is, for the next tab."""
        run_id = self._record.id
        while self.turn.active:
            if await self._context.claims.take(run_id):
                try:
                    await self._write()
                finally:
                    self._reader = None
                    if self._context.log.database.shared:
                        await self._context.log.flush()
                    await self._context.claims.release(run_id)
            else:
                await self._read_other_writer()

    def check_status_soon(self) -> None:
        if self._reader:
            self._reader.check_status_soon()

    async def stop(self, caller: Backend) -> None:
        self._stop_wanted = True
        self._note(ev.StopRequested())
        thread_id, run_id = self._recorder.key.thread_id, self._record.id
        try:
            try:
                await caller.runner.cancel(thread_id, run_id)
            except (Conflict, NotFound):
                if any(each.id == run_id and each.status == "active" for each in await caller.threads.runs(thread_id)):
                    raise
        except BackendError:
            self._stop_wanted = False
            self._note(ev.StopRefused())
            raise
        self.check_status_soon()

    def _note(self, change: ev.Change) -> None:
        if self._reader:
            self._recorder.record([change])
        elif self.turn.seq:
            self._recorder.show_only(change)

    async def _read_other_writer(self) -> None:
        """Returns when it is time to see whether that replica still holds the run."""
        written, clock = asyncio.Event(), asyncio.get_running_loop().time
        deadline = clock() + self._context.pace.takeover
        with self._context.log.bus.listening(self._record.id, lambda _: written.set()), suppress(TimeoutError):
            while True:
                written.clear()
                with suppress(DatabaseError):
                    await self._recorder.catch_up()
                if not self.turn.active:
                    return
                await asyncio.wait_for(written.wait(), deadline - clock())
                if clock() > deadline:
                    return

    async def _write(self) -> None:
        log, run_id = self._context.log, self._record.id
        # Even a run that we started may be in the log: a tab can adopt it while its send is being looked up.
        with suppress(DatabaseError):
            await self._recorder.reload()
        if not self.turn.seq:
            self._recorder.record(self._opening)
        log.overtaken.discard(run_id)
        joinable = bool(self._opening) or (self._record.status == "active" and self._record.joinable)
        reader = RunReader(self._backend, self._recorder, self._context.pace, self._context.counts, joinable)
        if not self.turn.seq:
            await reader.adopt(self._record)
        elif not self.turn.active:
            await reader.reopen_if_refuted()
        self._reader = reader
        if self._stop_wanted:
            self._note(ev.StopRequested())
        elif self.turn.status == "stopping":  # the last writer may have died before its cancel went out
            with suppress(BackendError):
                await self.stop(self._backend)
        following = asyncio.create_task(reader.follow())
        try:
            while not following.done() and run_id not in log.overtaken:
                await asyncio.wait([following], timeout=1)
            if following.done():
                following.result()
        finally:
            following.cancel()
