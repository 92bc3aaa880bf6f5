import pytest

from chat_app.fold.messages import Call, Reply, Result
from chat_app.fold.text import joined, paged
from chat_app.fold.turn import Turn
from chat_app.render.files.writes import being_written, diff_of, newest_first, text_after, write_of_step

OK, FAILED = Result(), Result(ok=False)


def called(tool, result=OK, **args):
    return Call("", tool, {name: paged(value) for name, value in args.items()}, result)


def write(content, result=OK, path="/a.md", **args):
    return called("write_file", result, path=path, content=content, **args)


def edit(old, new, result=OK, **args):
    return called("str_replace", result, path="/a.md", old_str=old, new_str=new, **args)


def turn_of(*calls, stored=True, status="running"):
    replies = {f"m:{n}": Reply(f"m:{n}", calls=(call,), stored=stored) for n, call in enumerate(calls)}
    return Turn(status=status, order=tuple(replies), messages=replies)


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([write("old"), write("new")], "new"),
        ([write("a"), write("b", append="true"), write("c", None, append="true")], "abc"),
        ([write("a"), write("b", append="false")], "b"),
        ([write("a"), write("lost", FAILED), write("x", path="/b.md"), write("b", append="true")], "ab"),
        ([write("x x"), edit("x", "y")], "y x"),
        ([write("x x"), edit("x", "", replace_all="true")], " "),
        ([write("x"), edit("x", "y", FAILED)], "x"),
        ([write("x"), called("edit_file", file_path="a.md", old_string="x", new_string="y")], "y"),
        ([edit("x", "y")], None),
        ([write("b", append="true")], None),
        ([write("x"), edit("put there by a command", "y")], None),
    ],
)
def test_calls_replay_into_the_file_or_admit_that_they_do_not_tell(calls, expected):
    text = text_after(next(newest_first(turn_of(*calls))))
    assert (text if text is None else joined(text)) == expected


def test_half_an_edit_is_shown_as_a_diff_but_not_applied():
    streaming = being_written(turn_of(write("Status: draft"), edit("draft", "fi", None), stored=False))
    assert joined(text_after(streaming)) == "Status: draft"
    assert diff_of(streaming) == ["-draft", "+fi"]


def test_an_edit_shows_whole_lines_with_three_around_them():
    turn = turn_of(write("".join(f"line {n}\n" for n in range(10))), edit("5", "five"))
    assert diff_of(write_of_step([turn], "c:m:1:0")) == [
        *(f" line {n}" for n in (2, 3, 4)),
        "-line 5",
        "+line five",
        *(f" line {n}" for n in (6, 7, 8)),
    ]


def test_only_the_last_step_of_a_live_run_with_a_path_is_being_written():
    assert being_written(turn_of(write("a", None))).path == "/a.md"
    assert not being_written(turn_of(called("write_file", None, content="a")))
    assert not being_written(turn_of(write("a"), called("read_file", None, path="/a.md")))
    stopped = turn_of(write("a", None), status="stopped")
    assert not being_written(stopped)
    assert next(newest_first(stopped)).failed
