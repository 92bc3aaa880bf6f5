import msgspec
from hypothesis import given
from hypothesis import strategies as st

from chat_app.fold import events as ev
from chat_app.fold.messages import Call, Failure, Prompt, Reply, Result, Subtask, SubtaskStep, ThreadValues, Usage
from chat_app.fold.order import weave
from chat_app.fold.reducer import Fold, reduce, replay
from chat_app.fold.text import PAGE, added, extended, joined, paged
from chat_app.fold.thinking import absorb, flushed
from chat_app.fold.turn import Turn
from chat_app.runs.recorder import Recorder
from chat_app.storage.log import RunKey
from tests.support.browser_store import Mirror
from tests.support.clock import simulated
from tests.support.inprocess import InProcessGateway
from tests.support.properties import cut, seeded
from tests.support.stack import Stack, rows_of

TOKENS = ["<think>", "</think>", "<", "</", "think>", "`", "a", "\n\n", "**", "港🦀", "a longer stretch of words "]
texts = st.lists(st.sampled_from(TOKENS), max_size=8).map("".join)
ids, call_ids = st.sampled_from(["a1", "a2", "a3", "old"]), st.sampled_from(["c1", "c2"])
tools = st.sampled_from(["ls", "task"])
results = st.builds(Result, ok=st.booleans(), text=texts)
replies = st.builds(
    Reply,
    ids,
    texts.map(paged),
    calls=st.lists(st.builds(Call, call_ids, tools), max_size=2).map(tuple),
    stored=st.just(True),
)
cards = st.builds(
    Subtask,
    st.sampled_from(["running", "succeeded", "failed"]),
    usage=st.builds(Usage, st.integers(0, 9)),
    steps=st.tuples(st.builds(SubtaskStep, st.integers(1, 3), texts)),
)
changes = st.one_of(
    st.builds(ev.MessageDelta, ids, texts, st.just("") | texts),
    st.builds(ev.CallStarted, ids, call_ids, tools),
    st.builds(ev.ArgumentDelta, ids, call_ids, st.just("path"), texts),
    st.builds(ev.CallFinished, call_ids, results),
    st.builds(ev.MessageStored, replies),
    replies.map(lambda reply: ev.Snapshot((reply.id,), (reply,))),
    st.builds(ev.SubtaskUpdated, call_ids, cards),
    st.sampled_from(
        [
            ev.UserMessageCreated(Prompt("u1", "Hello")),
            ev.ValuesChanged(ThreadValues("Title", (), ("/a",))),
            ev.ModelRetried("Again"),
            ev.Gap(),
            ev.LinkChanged("reconnecting"),
            ev.StopRequested(),
            ev.StopRefused(),
        ]
    ),
)
endings = st.sampled_from([ev.RunSucceeded(), ev.RunStopped(), ev.RunWaiting(), ev.RunFailed(Failure("x", "Broke"))])
runs = st.tuples(st.lists(changes, min_size=4, max_size=20), endings).map(
    lambda run: [ev.RunStarted(("old",)), *run[0], run[1]]
)


def numbered(run):
    return [ev.Event("r1", seq, 100.0 + seq, change) for seq, change in enumerate(run, 1)]


@seeded
@given(runs, st.randoms())
def test_repeating_and_reordering_events_changes_nothing(run, rng):
    events = numbered(run)
    jumbled = events + rng.choices(events, k=10)
    rng.shuffle(jumbled)
    assert replay(jumbled) == replay(events)
    assert replay(events).turn.seq == len(events)


@seeded
@given(runs, st.sets(st.integers(0, 21), max_size=3))
@simulated
async def test_the_log_and_its_summary_both_equal_the_live_turn(run, flushes):
    async with Stack(InProcessGateway()) as stack:
        recorder = Recorder(RunKey("default", "t1", "r1"), stack.log, lambda _: None)
        for number, change in enumerate(run):
            recorder.record([change])
            if number in flushes:
                assert replay((await stack.log.events("r1"))[0]).turn == recorder.turn
        await stack.restart()
        assert replay((await stack.log.events("r1"))[0]).turn == recorder.turn
        assert await stack.log.turns("default", "t1", None, ()) == [recorder.turn]


@seeded
@given(runs, st.randoms())
def test_patched_rows_always_equal_the_screens_and_end_as_a_cold_load_draws_them(run, rng):
    fold, mirror, turns = Fold(), Mirror(), [Turn()]
    for event in numbered(run):
        fold = reduce(fold, event)
        turns[:] = [fold.turn]
        mirror.follow(turns if event.seq > 1 else [fold.turn])
        assert mirror.window.rows == rows_of([fold.turn])
    row = rng.choice(mirror.window.rows)
    mirror.window.toggle(row.step.key if row.view == "step" else row.key)
    mirror.follow(turns)


@seeded
@given(runs)
def test_folding_leaves_earlier_turns_untouched(run):
    fold, kept = Fold(), []
    for event in numbered(run):
        fold = reduce(fold, event)
        kept.append((fold.turn, msgspec.json.encode(fold.turn)))
    assert all(msgspec.json.encode(turn) == encoded for turn, encoded in kept)


@seeded
@given(st.lists(texts, max_size=3).map("".join), st.lists(st.integers(0, 500)))
def test_think_tags_are_sorted_the_same_wherever_the_chunks_are_cut(text, places):
    at_once = flushed(absorb(Reply("a1"), text))
    for pieces in (cut(text, places), text):
        reply = Reply("a1")
        for piece in pieces:
            reply = absorb(reply, piece)
            assert joined(at_once.text).startswith(joined(reply.text))
        assert flushed(reply) == at_once


@seeded
@given(st.lists(st.integers(0, 2 * PAGE), max_size=5))
def test_growing_text_is_paged_as_if_it_had_come_whole(sizes):
    text = ()
    for number, size in enumerate(sizes):
        longer = extended(text, more := str(number) * size)
        assert (longer, added(text, longer)) == (paged(joined(text) + more), more)
        text = longer


@seeded
@given(st.lists(st.sampled_from("abcdefgh"), unique=True), st.lists(st.sampled_from("abcdefgh")))
def test_weaving_adds_each_new_id_once_and_moves_none(known, other):
    woven = weave(known, other, stays=lambda key: key > "c")
    assert sorted(woven) == sorted({*known, *other})
    assert [key for key in woven if key in known] == known
