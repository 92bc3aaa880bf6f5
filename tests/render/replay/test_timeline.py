from chat_app.fold import events as ev
from chat_app.fold.messages import Call, Failure, Reply, Subtask, Usage
from chat_app.render.replay.timeline import Facts
from tests.render.replay.helpers import OPENING, numbered, replay_of, tool_step


def bars(changes):
    timeline = replay_of(numbered(changes)).timeline
    return [(bar.kind, bar.status, bar.start, bar.wait, bar.seconds, bar.position) for bar in timeline.bars()]


def test_model_calls_tools_retries_reconnects_and_gaps_stand_on_one_axis():
    assert bars(
        [
            *OPENING,
            *tool_step("one", "ls", "no", ok=False),
            ev.MessageDelta("lost", "Hel"),
            ev.ModelRetried("busy"),
            ev.LinkChanged("reconnecting"),
            ev.Gap(),
            ev.LinkChanged("live"),
            ev.MessageDelta("a", "Hello"),
            ev.MessageStored(Reply("a", ("Hello",), stored=True)),
            ev.RunSucceeded(),
        ]
    ) == [
        ("model", "succeeded", 0, 2, 4, 5),
        ("tool", "failed", 4, 0, 1, 6),
        ("model", "failed", 5, 1, 1, 7),
        ("retry", "mark", 7, 0, 0, 8),
        ("link", "succeeded", 8, 0, 2, 11),
        ("gap", "mark", 9, 0, 0, 10),
        ("model", "succeeded", 7, 4, 5, 13),
    ]


def test_subtasks_overlap_and_one_that_is_unfinished_ends_with_the_run():
    asks = Reply("a", calls=(Call("x", "task"), Call("y", "task")), stored=True, usage=Usage(10, 5))
    changes = [
        *OPENING,
        ev.Snapshot(("p", "a"), (asks,)),
        ev.SubtaskUpdated("y", Subtask("succeeded", usage=Usage(100, 20))),
        ev.SubtaskUpdated("x", Subtask("running")),
    ]
    assert bars(changes)[1:] == [("subtask", "running", 2, 0, 2, 5), ("subtask", "succeeded", 2, 0, 1, 4)]
    assert bars([*changes, ev.RunStopped()])[1] == ("subtask", "stopped", 2, 0, 3, 6)
    assert replay_of(numbered(changes)).timeline.facts() == Facts("", "4.0s", "135")


def test_a_clock_that_steps_back_does_not_turn_time_round():
    events = [ev.Event("run", seq, at, ev.MessageDelta("a", "x")) for seq, at in enumerate((50, 53, 40, 54), 1)]
    assert replay_of(events).timeline.times == [0, 3, 3, 4]


def test_the_message_that_reports_a_failed_call_is_not_a_second_call():
    report = Reply("report", stored=True, failure=Failure("x", "It broke"))
    assert bars([*OPENING, ev.MessageDelta("a", "Hel"), ev.MessageStored(report)]) == [("model", "failed", 0, 2, 3, 4)]
