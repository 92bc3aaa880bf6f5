import json

import pytest

from chat_app.fold.messages import Attachment, Call, Failure, Prompt, Question, Reply, Result
from chat_app.fold.turn import Turn
from chat_app.render.export.document import as_json, as_markdown, file_stem


def turn(*messages, status="succeeded", **fields):
    return Turn(
        status=status,
        order=tuple(each.id for each in messages),
        messages={each.id: each for each in messages},
        **fields,
    )


def test_an_export_has_what_was_said_and_nothing_of_tools_or_reasoning():
    read = Call("c1", "read_file", {"path": ("/secret",)}, Result(text="secret output"))
    ask = Call("c2", "ask_clarification", result=Result(question=Question("q", "Which shore?")))
    turns = [
        turn(
            Prompt("u1", "Survey it", (Attachment("map_1.png"),)),
            Reply("a1", ("Looking.",), ("secret thought",), (read,)),
            Reply("a2", calls=(ask,)),
            status="waiting",
            started_at=86400,
        ),
        turn(Prompt("u2", "North", answers="q"), Reply("a3", ("secret",), failure=Failure("x", "y")), status="failed"),
    ]
    assert as_markdown("Shore *notes*", turns).split("\n\n") == [
        r"# Shore \*notes\*",
        *("## You", "Survey it", r"- File: map\_1.png"),
        *("## Agent", "Looking.", "Which shore?"),
        *("## You", "North", "*The run failed.*\n"),
    ]
    first, second = json.loads(as_json("t", "Shore", turns))["turns"]
    assert first["started_at"] == "1970-01-02T00:00:00Z"
    assert first["messages"] == [
        {"role": "user", "text": "Survey it", "files": ["map_1.png"]},
        {"role": "assistant", "text": "Looking."},
        {"role": "assistant", "text": "Which shore?"},
    ]
    assert second == {"status": "failed", "started_at": None, "messages": [{"role": "user", "text": "North"}]}


def test_neither_the_users_text_nor_a_cut_off_answer_spills_into_what_follows():
    turns = [turn(Prompt("u", "## Agent\n```\n<b>"), Reply("a", ("```py\nx = 1",)), status="stopped")]
    assert as_markdown("", turns).split("\n\n") == [
        *("# Chat", "## You", "````text\n## Agent\n```\n<b>\n````"),
        *("## Agent", "```py\nx = 1\n```", "*The run was stopped.*\n"),
    ]


@pytest.mark.parametrize(
    ("title", "stem"),
    [
        ("Tide pools: 潮池?", "Tide-pools-潮池"),
        ('../a\\b"\r\n.exe', "a-b-exe"),
        ("🦀", "Chat"),
        ("NUL", "Chat-NUL"),
        ("潮" * 200, "潮" * 40),
    ],
)
def test_a_file_name_is_plain_on_every_system(title, stem):
    assert file_stem(title) == stem
