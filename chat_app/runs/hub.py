"""The live runs of this process, and the listeners on each thread."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError
from chat_app.fold import events as ev
from chat_app.fold.outcome import RunRecord
from chat_app.fold.turn import Turn
from chat_app.runs.follower import Follower, FollowerContext
from chat_app.storage.bus import Topics

logger = logging.getLogger(__name__)

Listener = Callable[[Turn], None]


@dataclass(frozen=True)
class LiveRun:
    thread_id: str
    follower: Follower
    task: asyncio.Task[None]


class Hub:
    """Nothing here checks access: callers ask the backend first."""

    def __init__(self, context: FollowerContext) -> None:
        self.context = context
        self.log = context.log
        self.live: dict[str, LiveRun] = {}
        self.threads = Topics[Turn]()  # by thread id; told of every change
        self.users = Topics[Turn]()  # by user id; told when a run's status or title changes

    def follow(self, backend: Backend, thread_id: str, record: RunRecord, opening: Sequence[ev.Change] = ()) -> LiveRun:
        if record.id not in self.live:
            follower = Follower(
                self.context, backend, thread_id, record, self._teller(backend.user.id, thread_id), opening
            )
            self.live[record.id] = LiveRun(thread_id, follower, asyncio.create_task(self._run(record.id, follower)))
        return self.live[record.id]

    def runs_of(self, thread_id: str) -> list[LiveRun]:
        return [run for run in self.live.values() if run.thread_id == thread_id]

    async def detach(self, thread_id: str, user_id: str | None) -> None:
        """Stops following the thread's runs: that user's, or everyone's if `user_id` is None."""
        await _cancel([run for run in self.runs_of(thread_id) if user_id in (None, run.follower.user_id)])

    async def close(self) -> None:
        """Detach from every run, which goes on at the backend, and write what is not yet written."""
        await _cancel(list(self.live.values()))
        await self.log.flush()

    async def _run(self, run_id: str, follower: Follower) -> None:
        try:
            await follower.run()
        except BackendError as error:
            logger.info("Detached from run %s (HTTP %s)", run_id, error.status)
        except Exception:
            logger.exception("The follower of run %s failed", run_id)
        finally:
            del self.live[run_id]

    def _teller(self, user_id: str, thread_id: str) -> Listener:
        headline = None

        def tell(turn: Turn) -> None:
            nonlocal headline
            self.threads.tell(thread_id, turn)
            is_old_ending = headline is None and not turn.active  # read from the log, before the run is reopened
            if headline != (turn.status, turn.values.title) and not is_old_ending:
                headline = (turn.status, turn.values.title)
                self.users.tell(user_id, turn)

        return tell


async def _cancel(runs: list[LiveRun]) -> None:
    await asyncio.sleep(0)  # a task that has not begun would skip its own clean-up
    for run in runs:
        run.task.cancel()
    await asyncio.gather(*(run.task for run in runs), return_exceptions=True)
