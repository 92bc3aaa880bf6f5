from collections import Counter

import pytest

from chat_app.backends.langchain.feed import FrameFeed
from chat_app.fold import events as ev
from chat_app.runs.reconnecting import RunReader
from chat_app.threads import dispatch
from tests.faults.schedule import run_schedule

# The later seeds reach races that the first ones miss.
SAMPLE = [*range(150), 272, 546, 703, 856, 1331, 1863, 3627, 4475, 4481, 4550, 4898, 6087, 8979]


def run_sample():
    tally = Counter()
    for seed in SAMPLE:
        run_schedule(seed, tally)
    return tally


def test_no_message_is_lost_doubled_or_misplaced_whatever_goes_wrong():
    tally = run_sample()
    assert len(tally) == 15
    assert min(tally.values()) >= 10, tally


def test_the_schedules_notice_when_repeated_frames_are_not_dropped(monkeypatch):
    progress = FrameFeed._progress

    def forgetful(self, frame):
        self._seen.clear()
        return progress(self, frame)

    monkeypatch.setattr(FrameFeed, "_progress", forgetful)
    with pytest.raises(AssertionError, match="doubled"):
        run_sample()


def test_the_schedules_notice_when_a_run_has_no_anchor(monkeypatch):
    class Unanchored:
        UserMessageCreated = ev.UserMessageCreated

        @staticmethod
        def RunStarted(baseline, *rest):
            return ev.RunStarted((), *rest)

    monkeypatch.setattr(dispatch, "ev", Unanchored)
    with pytest.raises(AssertionError, match="misplaced"):
        run_sample()


def test_the_schedules_notice_a_cancel_that_nobody_asked_for(monkeypatch):
    reconcile = RunReader._reconcile

    async def cancelling(self):
        await self._backend.runner.cancel(self._thread_id, self._run_id) if self._resume_after else None
        await reconcile(self)

    monkeypatch.setattr(RunReader, "_reconcile", cancelling)
    with pytest.raises(AssertionError, match="did not ask"):
        run_sample()
