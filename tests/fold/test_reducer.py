import functools

import pytest

from chat_app.fold import events as ev
from chat_app.fold.messages import Call, Prompt, Reply, Result, Subtask, SubtaskStep, Usage
from chat_app.fold.reducer import replay
from chat_app.fold.subtasks import call_status, card_of
from chat_app.fold.text import joined, paged
from chat_app.fold.thinking import absorb, flushed
from chat_app.fold.thread import Checkpoint, Page, Thread, with_checkpoint, with_page
from chat_app.fold.transcript import turns_of
from tests.fold.test_properties import numbered
from tests.support.conversation import pieces
from tests.support.stack import words

TASK = ev.MessageStored(Reply("a1", calls=(Call("t1", "task"),), stored=True))


def folded(*changes):
    return replay(numbered([ev.RunStarted(), *changes])).turn


def reply(key, text):
    return Reply(key, paged(text), stored=True)


def card(*updates, backfill=()):
    turn = folded(TASK, *(ev.SubtaskUpdated("t1", update) for update in updates))
    return card_of(turn, turn.last_reply, turn.last_reply.calls[0], backfill)


def test_an_early_event_is_held_until_those_before_it_have_come():
    start, first, second = numbered([ev.RunStarted(), ev.MessageDelta("a1", "One "), ev.MessageDelta("a1", "two")])
    waiting = replay([start, second])
    assert waiting.turn.order == ()
    assert words([replay([first], waiting).turn]) == ["One two"]


def test_nothing_changes_a_run_that_has_ended():
    turn = folded(ev.MessageDelta("a1", "Half"), ev.RunStopped(), ev.MessageDelta("a1", " more"), ev.RunSucceeded())
    assert (turn.status, words([turn])) == ("stopped", ["Half"])


def test_a_step_is_queued_then_runs_then_ends():
    story = [ev.CallStarted("a1", "t1", "task"), TASK, ev.CallFinished("t1", Result(ok=False))]
    turns = [folded(*story[:length]) for length in (1, 2, 3)] + [folded(*story[:2], ev.RunStopped())]
    statuses = [call_status(turn, turn.last_reply, turn.last_reply.calls[0]) for turn in turns]
    assert statuses == ["queued", "running", "failed", "stopped"]


def test_a_result_finds_its_call_by_id_even_if_it_comes_first():
    turn = folded(
        ev.CallFinished("c2", Result("ls", text="second")),
        ev.MessageStored(Reply("a1", calls=(Call("c1", "ls"), Call("c2", "ls"), Call("c3", "ls")), stored=True)),
        ev.CallFinished("c3", Result("ls", text="third")),
    )
    assert [call.result and call.result.text for call in turn.last_reply.calls] == [None, "second", "third"]
    assert turn.orphans == {}


def test_a_late_prompt_goes_above_the_runs_own_steps_and_the_past_stays_out():
    changes = [ev.RunStarted(("old",)), *(ev.MessageStored(reply(key, key)) for key in ("old", "a1"))]
    assert replay(numbered([*changes, ev.MessageStored(Prompt("u1", "Hi"))])).turn.order == ("u1", "a1")


def test_a_retried_model_call_withdraws_its_text():
    turn = folded(ev.MessageDelta("a1", "Broken"), ev.ModelRetried("Retrying"), ev.MessageDelta("a2", "Whole"))
    assert (words([turn]), turn.retrying) == (["Whole"], "")


def test_a_live_copy_replaces_the_history_copy_in_place():
    history = Page({50: reply("e", "old 50"), 10: Prompt("a", "10", at=9), 30: Prompt("c", "30", at=1)})
    state = Checkpoint((Prompt("a", "10"), reply("b", "20"), reply("e", "new 50")))
    live = with_checkpoint(with_page(Thread(), history), state)
    assert words(turns_of(live)) == ["10", "20", "30", "new 50"]
    assert turns_of(with_page(with_checkpoint(Thread(), state), history)) == turns_of(live)


@pytest.mark.parametrize(
    ("written", "text", "reasoning"),
    [
        ("<think>a</think>b<think>c</think>d", "b<think>c</think>d", "a"),
        ("\n <thinking>a</thinking>b", "b", "a"),
        ("<think>never closed", "", "never closed"),
        ("So 24.\n</think>\n\nIt is 24.", "\n\nIt is 24.", "So 24.\n"),
        ("</think>It is 24.", "It is 24.", ""),
        *(
            (text, text, "")
            for text in (
                "It wraps reasoning in a <think> tag. Strip it.",
                "Cut after the </think> tag.",
                "Write `<think>` first",
                "Like this:\n```\nidea\n</think>\n```",
                "Like this:\n<think>\nidea\n</think>\nanswer",
                "<thin",
                "a\n</thin",
                " \n",
            )
        ),
    ],
)
def test_a_think_tag_counts_only_where_a_model_puts_it(written, text, reasoning):
    for size in range(1, len(written) + 1):
        sorted_out = flushed(functools.reduce(absorb, pieces(written, size), Reply("a1")))
        assert (joined(sorted_out.text), joined(sorted_out.reasoning)) == (text, reasoning)


def test_subtask_updates_add_up_and_a_finished_card_never_runs_again():
    shown = card(Subtask("running", model="deep"), Subtask("failed", outcome="Broke"), Subtask("running"))
    assert (shown.status, shown.model, shown.outcome) == ("failed", "deep", "Broke")


def test_a_slow_backfill_fills_in_steps_and_overwrites_none():
    live = Subtask("running", steps=(SubtaskStep(2, "live"),))
    shown = card(live, backfill=(SubtaskStep(1, "first"), SubtaskStep(2, "stale")))
    assert (shown.status, [step.text for step in shown.steps]) == ("running", ["first", "live"])


def test_subtask_steps_are_unique_and_usage_is_the_largest_seen():
    early, late = (Subtask("running", usage=Usage(10 * n, n), steps=(SubtaskStep(n, "x"),)) for n in (1, 2))
    shown = card(late, early, late, early)
    assert ([step.index for step in shown.steps], shown.usage) == ([1, 2], Usage(20, 2))


def test_a_completed_subtasks_last_words_are_its_result_and_no_step():
    steps = (SubtaskStep(1, "Counting", (Call("c1", "ls"),)), SubtaskStep(2, "12 crabs"))
    shown = card(Subtask("running", steps=steps), Subtask("succeeded", outcome="12 crabs"))
    assert (shown.steps, shown.outcome) == (steps[:1], "12 crabs")
