"""What each recording is there to show."""

import pytest

from chat_app.fold.text import joined
from tests.support.clock import simulated
from tests.support.recordings import DEERFLOW, Replay
from tests.support.stack import rows_of, words

FAILED, STOPPED, NO_ANSWER = "The run failed", "Stopped", "The run ended with no answer"
ENDINGS = {
    "bad-tool-args": (["failed"], [NO_ANSWER]),
    "clarification": (["waiting", "succeeded"], []),
    "clarification-form": (["waiting"], []),
    "conflict": (["stopped", "succeeded"], [STOPPED]),
    "disconnect-default": (["stopped"], [STOPPED]),
    "empty-answer": (["failed"], [NO_ANSWER]),
    "model-drop": (["failed"], [FAILED]),
    "model-error": (["failed"], [FAILED]),
    "model-error-400": (["failed"], [FAILED]),
    "run-error": (["failed"], [FAILED]),
    "stop": (["stopped", "succeeded"], [STOPPED]),
    "stop-rollback": (["succeeded", "failed"], [FAILED]),
    "stop-subtasks": (["stopped"], [STOPPED]),
    "compaction": (["succeeded"] * 4, []),
    **dict.fromkeys(
        ("branch", "edit-and-regenerate", "history-lost", "regenerate", "second-turn"), (["succeeded"] * 2, [])
    ),
}
STEPS = {
    "bad-tool-args": ["failed"],
    "lean-modes": ["failed", "succeeded"],
    "text-then-tool": ["failed", "succeeded"],
    "parallel-tools": ["succeeded"] * 2,
    "subtasks": ["succeeded", "succeeded", "failed"],
    "subtasks-subgraphs": ["succeeded", "succeeded", "failed"],
    "stop-subtasks": ["stopped"] * 3,
    **dict.fromkeys(("artifact", "todos"), ["succeeded"] * 3),
    **{name: ["succeeded"] for name in ("model-error", "model-error-400", "unpresented-output", "upload")},
}


@simulated
async def played(name):
    """The last turn as the stream alone left it, and the tab once the run has settled."""
    async with Replay(name) as replay:
        async for _ in replay.steps():
            streamed = replay.watch.turns[-1]
        return streamed, replay.watch


def steps(turns):
    rows = rows_of(turns)
    return [getattr(row, "step", row).status for row in rows if row.view in ("step", "subtask")]


@pytest.mark.parametrize("name", DEERFLOW)
def test_endings_and_steps_are_told_truthfully(name):
    streamed, watch = played(name)
    notices = [row.title for row in rows_of(watch.turns) if row.view == "notice"]
    assert ([turn.status for turn in watch.turns], notices) == ENDINGS.get(name, (["succeeded"], []))
    assert steps(watch.turns) == STEPS.get(name, [])
    assert steps([streamed]) == (["running"] * 3 if name == "stop-subtasks" else STEPS.get(name, []))


@pytest.mark.parametrize(
    ("name", "reason"),
    [("model-error", "temporarily unavailable"), ("model-error-400", "400"), ("run-error", "Recursion limit of 3")],
)
def test_a_failure_says_why(name, reason):
    assert reason in played(name)[1].turns[-1].failure.message


def test_subtask_cards_carry_model_tokens_steps_and_outcome():
    north, south, failed = (row for row in rows_of(played("subtasks")[1].turns, opened=True) if row.view == "subtask")
    for card in (north, south):
        assert all((card.title, card.model, card.tokens, card.prompt, card.blocks))
        assert {line.step.status for line in card.lines if line.step} == {"succeeded"}
    assert "LLM" in "".join(failed.blocks)


def test_title_todos_and_files_come_from_the_stream():
    assert played("llm-title")[0].values.title == "Shore Notes"
    assert {todo.status for todo in played("todos")[0].values.todos} == {"completed"}
    streamed, watch = played("artifact")
    assert len(streamed.values.artifacts) == 1
    assert streamed.values.artifacts == watch.values.artifacts
    assert joined(streamed.messages[streamed.order[1]].calls[0].args["content"]).startswith("# Shore report")


def test_an_upload_shows_as_a_file_and_its_notice_nowhere():
    streamed, watch = played("upload")
    assert (streamed.prompt.text, len(streamed.prompt.files)) == ("Read my notes #upload", 1)
    assert watch.values.title is None


def test_an_answer_shows_on_its_questions_card_and_not_as_a_bubble():
    rows = rows_of(played("clarification")[1].turns)
    assert [(row.answer, row.answerable) for row in rows if row.view == "question"] == [("North", False)]
    assert len([row for row in rows if row.view == "user"]) == 1


def test_unicode_separators_stay_in_the_text():
    assert {"\u2028", "\u2029", "\x85"} <= set(words([played("separators")[0]])[1])


def test_arguments_and_results_go_out_only_for_an_open_step_and_never_if_details_are_off():
    turns = played("upload")[1].turns
    assert "Three starfish. 海星" not in repr(rows_of(turns))
    assert "Three starfish. 海星" in repr(rows_of(turns, opened=True))
    assert "Three starfish. 海星" not in repr(rows_of(turns, opened=True, show_details=False))
