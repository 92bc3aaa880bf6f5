"""Reads one run from the backend until it has ended, through broken connections and gaps. It never cancels the run."""

import asyncio
import random
from collections import Counter
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from chat_app.backends.base import Backend, Ended, Joined, Missed, Progress
from chat_app.backends.errors import BackendError, Conflict, NotFound, SignedOut
from chat_app.fold import events as ev
from chat_app.fold.outcome import RunRecord, ending, is_refuted
from chat_app.fold.snapshots import from_stored, opening, reopening
from chat_app.fold.thread import Page, Thread
from chat_app.runs.not_found import NotFoundTimer
from chat_app.runs.recorder import Recorder
from chat_app.runs.stored import load_stored

MAX_GAPS = 5

Parting = Literal["ended", "gap", "broken", "refused"]


@dataclass(frozen=True)
class Pace:
    """Seconds."""

    first_retry: float = 0.1
    longest_retry: float = 3
    silence: float = 4  # without a frame, before the run's status is asked for
    poll: float = 2
    takeover: float = 1  # between attempts to claim a run that another replica writes
    not_found: float = 10  # of 404s, before a run counts as lost


class RunReader:
    def __init__(self, backend: Backend, recorder: Recorder, pace: Pace, counts: Counter[str], joinable: bool) -> None:
        """Unless it is known to be `joinable`, the backend is asked first."""
        self._backend = backend
        self._recorder = recorder
        self._pace = pace
        self._counts = counts
        self._thread_id, self._run_id = recorder.key.thread_id, recorder.key.run_id
        self._feed = backend.runner.follow(self._thread_id, self._run_id, lambda: recorder.turn)
        self._updates = 0
        self._gaps = 0
        self._resume_after: str | None = None  # set from a gap until stored state has been loaded
        self._check_wanted = asyncio.Event()
        self._joinable = joinable or None
        self._stream_not_found, self._run_not_found, self._thread_not_found = (
            NotFoundTimer(pace.not_found) for _ in range(3)
        )

    def check_status_soon(self) -> None:
        """There is reason to think that the run is over, so ask as soon as the stream is silent."""
        self._check_wanted.set()

    async def adopt(self, record: RunRecord) -> None:
        thread = await self._load()
        self._recorder.record(opening(record, thread), at=record.created_at)
        self._recorder.record(from_stored(self._recorder.turn, thread))

    async def reopen_if_refuted(self) -> None:
        if (record := await self._listed()) and is_refuted(self._recorder.turn, record):
            self._recorder.record([reopening(self._recorder.turn, record, await self._load())])

    async def follow(self) -> None:
        delay = self._pace.first_retry
        while self._recorder.turn.active:
            before = self._updates
            try:
                if await self._attempt():
                    continue
            except SignedOut:
                raise
            except BackendError:
                self._reconnecting()
            delay = self._pace.first_retry if self._updates > before else min(delay * 2, self._pace.longest_retry)
            if self._polling:
                await self._wait_for_check(self._pace.poll)
            else:
                await asyncio.sleep(delay * random.uniform(0.7, 1))

    @property
    def _polling(self) -> bool:
        return self._gaps > MAX_GAPS or self._joinable is False

    async def _attempt(self) -> bool:
        """Returns whether to go on without a pause."""
        if self._joinable is None:
            record = await self._status()
            self._joinable = record.joinable or record.status != "active"
        if self._resume_after is not None:
            try:
                await self._reconcile()
            except NotFound:
                if not self._thread_not_found.lasts():
                    raise
            self._recorder.cursor, self._resume_after = self._resume_after, None
        before = self._updates
        parting = "refused" if self._polling else await self._read_while_it_lives()
        if parting == "gap":
            return True
        if parting == "broken":
            self._reconnecting()
            if self._updates > before:
                return False  # the rest may be waiting there, even if the run has ended
        record = await self._status()
        if record.status != "active":
            if parting != "ended" and record.status == "success" and self._recorder.turn.drafts():
                self._recorder.record([ev.Gap()])  # the frames that withdrew a draft may be among those unread
            await self._settle(record)
            return True
        if parting == "refused":
            self._recorder.record([ev.Gap(), ev.LinkChanged("polling")])
            await self._reconcile()
        return False

    async def _read_while_it_lives(self) -> Parting:
        """Heartbeats go on after a worker has died, so a silent stream makes us ask for the run's status."""
        reading = asyncio.create_task(self._read())
        reading.add_done_callback(lambda _: self._check_wanted.set())
        try:
            while True:
                await self._wait_for_check(self._pace.silence)
                if await self._is_silent(reading) and await self._has_ended() and await self._is_silent(reading):
                    return "ended"
                if reading.done():
                    return reading.result()
        finally:
            reading.cancel()

    async def _wait_for_check(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._check_wanted.wait()
        self._check_wanted.clear()

    async def _is_silent(self, reading: asyncio.Task[Parting]) -> bool:
        before = self._updates
        await asyncio.wait([reading], timeout=self._pace.silence / 8)
        return not reading.done() and before == self._updates

    async def _has_ended(self) -> bool:
        try:
            return (await self._status()).status != "active"
        except SignedOut:
            raise
        except BackendError:
            return False

    async def _read(self) -> Parting:
        try:
            async with aclosing(self._feed.join(self._recorder.cursor)) as updates:
                async for update in updates:
                    match update:
                        case Progress(changes, cursor):
                            self._updates += 1
                            self._recorder.cursor = cursor or self._recorder.cursor
                            self._recorder.record(changes)
                        case Joined():
                            self._stream_not_found.clear()
                            self._run_not_found.clear()
                            self._recorder.record([ev.LinkChanged("live")])
                        case Missed(cursor):
                            self._gap(cursor or "")
                            if cursor is not None or self._polling:
                                return "gap"
                            await self._reconcile()
                            self._resume_after = None
                        case Ended():
                            return "ended"
        except Conflict:
            return "refused"
        except NotFound:
            return "refused" if self._stream_not_found.lasts() else "broken"
        except SignedOut:
            raise
        except BackendError:
            return "broken"
        return "broken"

    def _gap(self, latest_id: str) -> None:
        self._gaps += 1
        self._counts["gaps"] += 1
        self._recorder.cursor, self._resume_after = "", latest_id
        self._recorder.record([ev.Gap()])

    def _reconnecting(self) -> None:
        if self._recorder.turn.link != "reconnecting":
            self._counts["reconnects"] += 1
            self._recorder.record([ev.LinkChanged("reconnecting")])

    async def _status(self) -> RunRecord:
        try:
            record = await self._backend.runner.status(self._thread_id, self._run_id)
        except NotFound:
            if not self._run_not_found.lasts():
                raise
            return await self._listed() or RunRecord(self._run_id, "lost")
        self._run_not_found.clear()
        return record

    async def _listed(self) -> RunRecord | None:
        with suppress(NotFound):
            return next(
                (each for each in await self._backend.threads.runs(self._thread_id) if each.id == self._run_id), None
            )

    async def _settle(self, record: RunRecord) -> None:
        try:
            await self._reconcile()
        except NotFound:  # the thread may have gone with the run
            if record.status != "lost" and not self._thread_not_found.lasts():
                raise
        if not self._recorder.turn.order and record.prompt and record.prompt.text:
            # Another client's run ended before its prompt was stored and given an id.
            self._recorder.record([ev.UserMessageCreated(replace(record.prompt, id=f"{record.id}-prompt"))])
        await self._explain(record)
        self._recorder.record([ending(self._recorder.turn, record)])

    async def _explain(self, record: RunRecord) -> None:
        turn = self._recorder.turn
        if isinstance(ending(turn, record), ev.RunFailed | ev.RunStopped) and turn.status != "stopping":
            with suppress(BackendError):  # the ending stands without its cause
                if failure := await self._backend.runner.explain(self._thread_id, record, turn):
                    self._recorder.record([ev.ErrorReported(failure)])

    async def _reconcile(self) -> None:
        thread = await self._load()
        self._recorder.record(from_stored(self._recorder.turn, thread))

    async def _load(self) -> Thread:
        """History goes back to the run's start only if frames were missed, since compaction may have followed."""
        missed = self._gaps > 0 or self._recorder.turn.after_gap or not self._updates

        def far_enough(page: Page) -> bool:
            return not missed or any(row.run_id != self._run_id for row in page.rows.values())

        return (await load_stored(self._backend, self._thread_id, far_enough)).joined_to(Thread())
