"""Starting and stopping runs. A message runs once, however often it is sent."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from chat_app.backends.base import Backend, RunRequest
from chat_app.backends.errors import BackendError, Conflict, Unavailable, Unreachable
from chat_app.fold import events as ev
from chat_app.fold.copies import paired
from chat_app.fold.outcome import RunRecord
from chat_app.runs.hub import Hub, LiveRun

BUSY = "The agent is still working in this chat. Wait for it, or stop it first."
LOOKUPS = 3

Prepare = Callable[[], Awaitable[RunRequest]]


@dataclass
class _Sending:
    message_id: str
    task: asyncio.Task[None]
    stopper: Backend | None = None


class Dispatcher:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._sending: dict[tuple[str, str], _Sending] = {}

    async def send(self, backend: Backend, thread_id: str, message_id: str, prepare: Prepare) -> None:
        """Returns once the backend has the run. The send goes on even if the caller is cancelled."""
        key = (backend.user.id, thread_id)
        if key not in self._sending:
            task = asyncio.create_task(self._send(backend, thread_id, prepare))
            self._sending[key] = _Sending(message_id, task)
            task.add_done_callback(lambda _: self._sending.pop(key))
        elif self._sending[key].message_id != message_id:
            raise Conflict(BUSY, 409)
        await asyncio.shield(self._sending[key].task)

    async def stop(self, caller: Backend, thread_id: str) -> None:
        if sending := self._sending.get((caller.user.id, thread_id)):
            sending.stopper = caller  # there is no run id yet
        own = [run for run in self._hub.runs_of(thread_id) if run.follower.user_id == caller.user.id]
        if not own and not sending:
            active = [record for record in await caller.threads.runs(thread_id) if record.status == "active"]
            own = [self._hub.follow(caller, thread_id, record) for record in active]
        for run in own:
            await run.follower.stop(caller)

    async def _send(self, backend: Backend, thread_id: str, prepare: Prepare) -> None:
        request = await prepare()
        records, checkpoint = await asyncio.gather(
            backend.threads.runs(thread_id), backend.threads.checkpoint(thread_id)
        )
        baseline = tuple(paired(checkpoint.messages)[0])
        earlier = _run_of(request, records)
        if not request.replaces and (earlier or request.prompt.id in baseline):
            if earlier and earlier.status == "active":
                await self._stop_if_asked(self._hub.follow(backend, thread_id, earlier))
            return
        if any(record.status == "active" for record in records):
            raise Conflict(BUSY, 409)
        await self._let_earlier_runs_settle(thread_id)
        record = await self._start(backend, thread_id, request, {each.id for each in records})
        started = ev.RunStarted(baseline, request.replaces, request.earlier_answer, checkpoint.aside)
        opening = [started, ev.UserMessageCreated(request.prompt)]
        await self._stop_if_asked(self._hub.follow(backend, thread_id, record, opening))

    async def _stop_if_asked(self, run: LiveRun) -> None:
        if stopper := self._sending[run.follower.user_id, run.thread_id].stopper:
            with suppress(BackendError):  # the run shows as going on, and Stop can be pressed again
                await run.follower.stop(stopper)

    async def _let_earlier_runs_settle(self, thread_id: str) -> None:
        if runs := self._hub.runs_of(thread_id):
            for run in runs:
                run.follower.check_status_soon()
            await asyncio.wait([run.task for run in runs], timeout=self._hub.context.pace.silence)

    async def _start(self, backend: Backend, thread_id: str, request: RunRequest, known: set[str]) -> RunRecord:
        try:
            return await backend.runner.start(thread_id, request)
        except Conflict as error:
            raise Conflict(BUSY, 409) from error
        except Unreachable:
            raise
        except Unavailable:
            for attempt in range(LOOKUPS):
                await asyncio.sleep(attempt * self._hub.context.pace.first_retry * 3)
                with suppress(Unavailable):
                    if record := await _look_up(backend, thread_id, request, known):
                        return record
            raise


async def _look_up(backend: Backend, thread_id: str, request: RunRequest, known: set[str]) -> RunRecord | None:
    """The run that a request with no answer may have started."""
    new = tuple(record for record in await backend.threads.runs(thread_id) if record.id not in known)
    if len(new) == 1 and not new[0].prompt:  # not every backend lists a run's input
        stored = paired((await backend.threads.checkpoint(thread_id)).messages)[0]
        return new[0] if request.prompt.id in stored else None
    return _run_of(request, new)


def _run_of(request: RunRequest, records: tuple[RunRecord, ...]) -> RunRecord | None:
    return next((each for each in reversed(records) if each.prompt and each.prompt.id == request.prompt.id), None)
