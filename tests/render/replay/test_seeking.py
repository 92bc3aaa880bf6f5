import random

import pytest

from chat_app.fold import events as ev
from chat_app.fold.messages import Failure, Interrupt, Reply
from chat_app.fold.reducer import Fold, reduce
from chat_app.fold.text import PAGE, paged
from chat_app.fold.turn import Turn
from chat_app.redaction import Redactor
from chat_app.redaction.disclosure import Disclosure, disclosed
from chat_app.render.markdown import MarkdownStream
from chat_app.render.replay.transcript import stilled
from chat_app.render.transcript.window import RowWindow
from chat_app.runs.run_file import decode_run, encode_run
from tests.render.replay.helpers import LOOK, OPENING, numbered, replay_of
from tests.support import recordings
from tests.support.clock import simulated
from tests.support.conversation import pieces

SECTION = "## {0}\n\n**Bold** and [a link][later].\n\n- one\n- two\n\n```py\nx = {0}\n```\n\n| a |\n|-|\n| {0} |\n\n"


def live_rows(window, turn, now):
    """A later turn takes away the actions, which a replay does not offer either."""
    window.update([turn, Turn("later", seq=1)])
    return [stilled(row, now) for row in window.rows[:-1]]


def rows_at_every_event(events):
    window, fold, shown = RowWindow(LOOK), Fold(), {}
    for event in events:
        fold = reduce(fold, event)
        shown[event.seq] = live_rows(window, fold.turn, event.at)
    return shown


def assert_replays(events, shown):
    replay = replay_of(events)
    for position in random.Random(1).sample(sorted(shown), len(shown)):
        assert replay.rows_at(position) == shown[position], position


@pytest.fixture(autouse=True)
def _many_checkpoints(monkeypatch):
    monkeypatch.setattr("chat_app.render.replay.transcript.CHECKPOINT_EVERY", 7)


@pytest.mark.parametrize("name", recordings.STREAMED)
@simulated
async def test_the_log_and_its_export_replay_what_the_live_fold_showed_at_every_event(name):
    published = []
    async with recordings.Replay(name) as recording:
        with recording.stack.hub.threads.listening(recording.thread_id, published.append):
            await recording.play()
        logs = [(await recording.stack.log.events(run.id))[0] for run in recording.runs]
    for events in logs:
        shown, window = rows_at_every_event(events), RowWindow(LOOK)
        live = {turn.seq: turn for turn in published if turn.run_id == events[0].run_id}
        assert max(live) == len(events)
        for seq, turn in live.items():
            assert live_rows(window, turn, events[seq - 1].at) == shown[seq]
        assert_replays(events, shown)
        assert_replays(decode_run(encode_run(disclosed(events, Disclosure(Redactor(), True)))).events, shown)


def long_run(sections):
    text = "".join(map(SECTION.format, range(sections))) + "[later]: https://example.com\n"
    deltas = [ev.MessageDelta("a", piece) for piece in pieces(text, 181)]
    return [*OPENING, *deltas, ev.MessageStored(Reply("a", paged(text), stored=True))]


def test_a_long_answer_that_is_retried_cut_and_rewritten_replays_in_any_order():
    first_try = [ev.MessageDelta("a", "other words " * 80)] * 8
    *streamed, stored = long_run(110)
    changes = [*OPENING, *first_try, ev.ModelRetried("again"), *streamed[2:40], ev.Gap(), *streamed[44:], stored]
    events = numbered([*changes, ev.RunFailed(Failure("x", "It broke"))])
    assert_replays(events, rows_at_every_event(events))


def test_a_seek_parses_a_few_pages_however_long_the_answer_is(monkeypatch):
    replay, fed, feed = replay_of(numbered(long_run(600))), [], MarkdownStream.feed
    monkeypatch.setattr(MarkdownStream, "feed", lambda stream, text: (fed.append(len(text)), feed(stream, text)))
    last = len(replay.events)
    for position in (3, last - 1, last // 2, last, last // 3, last - 2):
        fed.clear()
        replay.rows_at(position)
        assert sum(fed) <= 2 * PAGE


def test_a_replay_offers_no_retry_and_has_no_running_clock():
    replay = replay_of(numbered([*OPENING, ev.RunFailed(Failure("x", "It broke"))]))
    user, notice, _ = replay.rows_at(3)
    assert (user.editable, notice.retry, replay.rows_at(2)[-1].started_at) == (False, False, 0)


def test_a_run_that_ended_by_asking_is_not_shown_as_answered():
    replay = replay_of(numbered([*OPENING, ev.InputRequested((Interrupt("i", "Go on?"),)), ev.RunWaiting()]))
    assert [row.state for row in replay.rows_at(4) if row.view == "approval"] == ["open"]
