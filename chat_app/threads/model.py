"""One thread as one user sees it, kept current from the backend, the run log and the live runs."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress

from msgspec.structs import replace

from chat_app.backends.base import Backend, TokenUsage
from chat_app.backends.errors import BackendError, NotFound, SignedOut
from chat_app.fold.copies import paired
from chat_app.fold.messages import ThreadValues
from chat_app.fold.outcome import RunRecord, is_refuted
from chat_app.fold.resuming import caller_before, continued, only_resumes, without_repeats
from chat_app.fold.thread import Page, Thread, with_logged, with_older_page, with_run
from chat_app.fold.transcript import turns_of, values_of
from chat_app.fold.turn import Turn
from chat_app.runs.hub import Hub
from chat_app.runs.not_found import NotFoundTimer
from chat_app.runs.stored import load_stored

POLL_SECONDS = 4
RETRY_SECONDS = 1
NOT_FOUND_SECONDS = 2
# After Stop, the cancel, the title and the usage are committed at different moments.
SECOND_LOOK_SECONDS = 1.5

Connect = Callable[[], Awaitable[Backend]]


class ThreadModel:
    def __init__(self, hub: Hub, connect: Connect, thread_id: str) -> None:
        self.thread_id = thread_id
        self.loaded = False
        self.problem: BackendError | None = None
        self.usage = TokenUsage()
        self.refreshes = 0
        self.connect = connect
        self._hub = hub
        self._thread = Thread()
        self._turns: list[Turn] | None = []
        self._offered: dict[str, Turn] = {}
        self._allowed = False
        self._unsure = False
        self._not_found = NotFoundTimer(NOT_FOUND_SECONDS)
        self._stale = asyncio.Event()
        self._waiters: set[asyncio.Event] = set()
        self._paging = asyncio.Lock()

    @property
    def turns(self) -> list[Turn]:
        """The same list object for as long as only its last turns change."""
        self._absorbed()
        if self._turns is None:
            self._turns = turns_of(self._thread)
        return self._turns

    @property
    def values(self) -> ThreadValues:
        turns = self.turns
        return values_of(self._thread, turns)

    @property
    def has_older(self) -> bool:
        return self._thread.history.older is not None

    async def changes(self) -> AsyncGenerator[None]:
        """Yields now and after every change. Changes that come while the consumer is busy merge into one."""
        changed = asyncio.Event()
        self._waiters.add(changed)
        try:
            while True:
                changed.clear()
                yield
                await changed.wait()
        finally:
            self._waiters.remove(changed)

    def notify(self) -> None:
        for waiter in self._waiters:
            waiter.set()

    def forget(self) -> None:
        self._allowed = self.loaded = False
        self._offered.clear()
        self._set(Thread())

    def refresh_soon(self) -> None:
        self._stale.set()

    async def keep_current(self) -> None:
        hub, thread_id = self._hub, self.thread_id
        with hub.threads.listening(thread_id, self._offer), hub.log.bus.listening(thread_id, self._hear_of_run):
            while True:
                await self._attempt()
                hurries = self._is_outage() or (self.loaded and self._not_found.is_open)
                with suppress(TimeoutError):
                    async with asyncio.timeout(RETRY_SECONDS if hurries else POLL_SECONDS):
                        await self._stale.wait()

    async def rejoin(self, run_id: str) -> None:
        """Show the run that a tab was watching without waiting for history."""
        with suppress(BackendError):
            backend = await self.connect()
            record = await backend.runner.status(self.thread_id, run_id)
            if record.status == "active":
                self._allowed = True
                await self._attach(backend, (record,), [])

    async def refresh(self) -> None:
        backend = await self.connect()
        newest = max(self._thread.history.rows, default=None)

        def leaves_no_hole(page: Page) -> bool:
            return newest is None or min(page.rows, default=newest + 1) <= newest

        stored = await load_stored(backend, self.thread_id, leaves_no_hole)
        logged = await self._logged(backend, stored.joined_to(self._thread))
        self._allowed = True
        await self._attach(backend, stored.records, [*self._thread.runs.values(), *logged])
        known = with_logged(self._absorbed(), logged)
        # A run that nobody followed may have ended between the reading of its messages and of its status.
        self._unsure = any(each not in known.records and each.id not in known.runs for each in stored.records[-1:])
        self._set(stored.joined_to(known))
        self.loaded = True
        self.refreshes += 1
        with suppress(BackendError):
            self.usage = await backend.threads.token_usage(self.thread_id)

    async def load_older(self) -> None:
        async with self._paging:
            if self.has_older:
                backend = await self.connect()
                await backend.threads.runs(self.thread_id)  # history alone does not check access
                page = await backend.threads.page(self.thread_id, self._thread.history.older)
                logged = await self._logged(backend, with_older_page(self._thread, page))
                self._set(with_logged(with_older_page(self._thread, page), logged))

    async def _attempt(self) -> None:
        stale = self._stale.is_set() or self._unsure or self._not_found.is_open or self.problem or not self.loaded
        self._stale.clear()
        try:
            if stale or await self._has_news():
                await self.refresh()
            self.problem = None
            self._not_found.clear()
        except BackendError as error:
            if isinstance(error, NotFound) and self.loaded and not self._not_found.lasts():
                return
            self.problem = error
            if not self._is_outage():
                self.forget()
        self.notify()

    def _is_outage(self) -> bool:
        return self.problem is not None and not isinstance(self.problem, NotFound | SignedOut)

    async def _has_news(self) -> bool:
        """Other clients and other replicas start runs too, and a follower may have had to detach."""
        records = await (await self.connect()).threads.runs(self.thread_id)
        if any(run.active and run.run_id not in self._hub.live for run in self._absorbed().runs.values()):
            return True
        followed = {record.id for record in records if record.status == "active" and record.id in self._hub.live}
        if any(record.status == "active" and record.id not in followed for record in records):
            return True
        return any(record.id not in followed and record not in self._thread.records for record in records)

    async def _attach(self, backend: Backend, records: tuple[RunRecord, ...], logged: list[Turn]) -> None:
        active = {record.id: record for record in records if record.status == "active"}
        settled = {run.run_id for run in (*logged, *self._offered.values()) if not run.active}
        ended = {run.run_id: RunRecord(run.run_id, "error") for run in logged if run.run_id not in {*active, *settled}}
        for record in (active | ended).values():
            if record.id not in settled:
                self._hub.follow(backend, self.thread_id, record)
        known = {run.run_id: run for run in logged}
        refuted = [each for each in records if each.id in known and is_refuted(known[each.id], each)]
        ending = [self._hub.follow(backend, self.thread_id, record).task for record in refuted]
        for run in self._hub.runs_of(self.thread_id):
            if run.follower.turn.seq:
                self._offer(run.follower.turn)
            if run.follower.turn.run_id in ended:
                run.follower.check_status_soon()
                ending.append(run.task)
        if ending and not self.loaded:  # so that a run which ended unwatched does not first show as going
            await asyncio.wait(ending, timeout=self._hub.context.pace.poll)

    async def _logged(self, backend: Backend, thread: Thread) -> list[Turn]:
        history = thread.history
        anchors = None
        if history.older is not None:
            anchors = {*paired(history.rows.values())[0], *(row.run_id for row in history.rows.values())} - {""}
        settled = {run.run_id for run in self._thread.runs.values() if not run.active}
        return await self._hub.log.turns(backend.user.id, self.thread_id, anchors, {*settled, *self._hub.live})

    def _hear_of_run(self, _: None) -> None:
        if not self._hub.runs_of(self.thread_id):  # if this process does not follow it, another replica began it
            self._stale.set()

    def _offer(self, turn: Turn) -> None:
        self._offered[turn.run_id] = turn
        if not turn.active and turn != self._thread.runs.get(turn.run_id):
            self._stale.set()
            if turn.status == "stopped":
                asyncio.get_running_loop().call_later(SECOND_LOOK_SECONDS, self._stale.set)
        self.notify()

    def _absorbed(self) -> Thread:
        while self._allowed and self._offered:
            self._take(self._offered.pop(next(iter(self._offered))))
        return self._thread

    def _take(self, run: Turn) -> None:
        is_new = run.active and run.run_id not in self._thread.runs
        if is_new and _is_behind(run, self._turns or turns_of(self._thread)):
            return
        was, turns = self._thread.runs.get(run.run_id, run), self._turns
        self._thread = with_run(self._thread, run)
        if not (turns and _goes_on(turns[-1], run)):
            self._turns = None
        elif len(turns) == 1 or not only_resumes(turns[-2]):
            turns[-2:] = continued(turns[-2], run) if len(turns) > 1 else [run]
        elif run.subtasks is was.subtasks and run.orphans == was.orphans:
            caller = turns[caller_before(turns, len(turns) - 1)]
            turns[-1] = without_repeats(caller, replace(run, orphans=turns[-1].orphans))
        else:  # news for a call of a turn further back
            self._turns = None

    def _set(self, thread: Thread) -> None:
        self._thread, self._turns = thread, None
        self.notify()


def _is_behind(run: Turn, turns: list[Turn]) -> bool:
    """Whether a new follower has yet to reach messages that already show as the backend stored them."""
    shown = (message for turn in turns if turn.run_id == run.run_id for message in turn.messages.values())
    reached = run.messages.keys() - {draft.id for draft in run.drafts()}
    return any(each.id not in reached and each.run_id in ("", run.run_id) for each in shown)


def _goes_on(shown: Turn, run: Turn) -> bool:
    """Whether `run` is `shown` a little later, so that no other turn can be affected."""
    is_same = shown.seq > 0 and shown.run_id == run.run_id and shown.order[:1] == run.order[:1]
    return is_same and shown.active and run.active and shown.retracted == run.retracted
