import json
import re

import msgspec
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chat_app.cli import main
from chat_app.fold import events as ev
from chat_app.fold.messages import Attachment, Call, Prompt, Reply, Result
from chat_app.redaction import Redactor
from chat_app.redaction.disclosure import Disclosure
from chat_app.render.replay.transcript import NoFiles
from chat_app.render.transcript.turns import RenderOptions
from chat_app.runs import run_file
from chat_app.runs.run_file import RunFileError, decode_run, encode_run, load_run
from chat_app.views.player import Controls, Player
from tests.render.replay.helpers import EXPORTED, OPENING, numbered, replay_of, tool_step

EVENTS = numbered([*OPENING, *tool_step("a", "echo 山\u2028\x01", "é"), ev.RunSucceeded()])
FILE = encode_run(EVENTS)
HEADER, *LINES = FILE.splitlines(keepends=True)


def test_an_exported_file_plays_as_it_is():
    run = load_run(EXPORTED)
    rows = replay_of(run.events).rows_at(run.expected)
    assert [row.status for row in rows if row.kind == "subtask"] == ["succeeded", "succeeded", "failed"]
    assert [row.kind for row in rows if row.kind in ("user", "answer")] == ["user", "answer"]
    assert rows[-1].status == "succeeded"


@pytest.mark.parametrize(
    "saved",
    [
        FILE.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + FILE,
        b"\n" + FILE.replace(b"\n", b"\n \t\n\n"),
        FILE.rstrip(),
    ],
    ids=["CRLF", "BOM", "blank lines", "no last newline"],
)
def test_the_way_a_file_was_saved_changes_nothing(saved):
    assert decode_run(saved) == run_file.RunFile(EVENTS, len(EVENTS))


@pytest.mark.parametrize("ending", [b"", b"\r\n"])
def test_a_file_cut_at_any_byte_plays_its_whole_lines_and_says_that_more_were_expected(ending):
    for size in range(len(HEADER + LINES[0]), len(FILE) - 1):
        whole_lines = FILE[: size + 1].count(b"\n") - 1
        assert decode_run(FILE[:size] + ending) == run_file.RunFile(EVENTS[:whole_lines], len(EVENTS))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "Line 1: The file ends before its first event"),
        (HEADER[:20], "Line 1: It ends before"),
        (b"".join(LINES), "Line 1: This is not the header"),
        (FILE.replace(b'"version":1', b'"version":2'), "Line 1: The file has format version 2"),
        (FILE.decode().encode("utf-16"), "Line 1: It is not one JSON object in UTF-8"),
        (HEADER + b"\n" + LINES[0][:9] + b"\n" + LINES[1], "Line 3: It ends before"),
        (HEADER + LINES[0] + b"hello", "Line 3: It is not one JSON object"),
        (HEADER + LINES[0] + LINES[2], "Line 3: Event 2 should be here, but this is event 3"),
        (FILE + b'{"seq', "Line 9: It ends before"),
        (FILE.replace(b'"events":7', b'"events":6'), "Line 8: The header announces only 6"),
        (FILE.replace(b"RunStarted", b"Surprise"), "Line 2: It does not fit the format"),
        (FILE.replace(b'"Go"', b'"\xff"'), "Line 3: It is not one JSON object in UTF-8"),
        (FILE.replace(b'"Go"', rb'"\ud800 alone"'), "Line 3: It is not one JSON object"),
        (FILE.replace(b"1002.0", b"1e308"), "Line 3: It holds a number beyond the limit"),
        (HEADER + b"[" * 33 + b"]" * 33, "Line 2: It is nested deeper than the limit of 32"),
        (HEADER + b'{"a":' * 100_000, "Line 2: It is nested deeper than the limit of 32"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_is_refused_with_its_line_number(content, message):
    with pytest.raises(RunFileError, match=re.escape(message)):
        decode_run(content)


def test_a_file_past_the_limit_of_size_or_steps_is_refused(monkeypatch):
    monkeypatch.setattr(run_file, "MAX_MEGABYTES", 1)
    monkeypatch.setattr(run_file, "MAX_STEPS", 5)
    with pytest.raises(RunFileError, match="larger than the limit of 1 MB"):
        decode_run(FILE + b"\n" * 2**20)
    with pytest.raises(RunFileError, match="Line 7: The run has more steps than the limit of 5"):
        decode_run(FILE)


def test_the_command_names_the_file_and_the_fault(tmp_path):
    (tmp_path / "bad.jsonl").write_bytes(HEADER + b"hello\n")
    for name, fault in (("bad.jsonl", "Line 2"), ("absent.jsonl", "The file cannot be read")):
        result = CliRunner().invoke(main, ["replay", str(tmp_path / name)])
        assert (result.exit_code, f"{name}: {fault}" in result.output) == (1, True)


def test_paths_in_a_file_lead_nowhere():
    shown = Call("c", "present_files", {"filepaths": ('["/mnt/a.html"]',)}, Result())
    changes = [
        ev.UserMessageCreated(Prompt("p", "", (Attachment("a.png", 1, "/mnt/a.png"),))),
        ev.MessageStored(
            Reply("a", ("![x](/healthz) ![y](https://example.com/y) [z](z.md) <img src=x>",), (), (shown,))
        ),
    ]
    user, text, files, _ = replay_of(numbered(changes), RenderOptions(NoFiles())).rows_at(2)
    assert [file.url for file in (*user.files, *files.files)] == ["", ""]
    assert "<img" not in text.blocks[0]
    assert re.findall('href="(.*?)"', text.blocks[0]) == ["https://example.com/y"]


@pytest.mark.parametrize(
    "carrying",
    [
        lambda urls: ev.UserMessageCreated(Prompt("p", "", pictures=urls)),
        lambda urls: ev.MessageStored(Reply("a", pictures=urls)),
        lambda urls: ev.Snapshot(("a",), (Reply("a", pictures=urls),)),
    ],
)
def test_a_picture_must_be_inside_the_file(carrying):
    events = numbered([carrying(("data:image/png;base64,AAAA", ""))])
    assert decode_run(encode_run(events)).events == events
    for url in ("/healthz", "https://example.com/a.png", "data:text/html;base64,AAAA"):
        with pytest.raises(RunFileError, match="Line 2: A picture must be"):
            decode_run(encode_run(numbered([carrying((url,))])))


def well_typed(kind, depth=0):
    """JSON of a msgspec type, from so few words that ids collide."""
    types = msgspec.inspect
    match kind:
        case types.StructType(fields=fields, tag_field=tag_field, tag=tag):
            wanted = [each for each in fields if each.required or (depth < 5 and each.name != "pictures")]
            parts = {each.name: well_typed(each.type, depth + 1) for each in wanted}
            return st.fixed_dictionaries(parts | ({tag_field: st.just(tag)} if tag_field else {}))
        case types.UnionType(types=options):
            return st.one_of([well_typed(each, depth) for each in options])
        case types.VarTupleType(item_type=item):
            return st.lists(well_typed(item, depth), max_size=2)
        case types.DictType(value_type=item):
            return st.dictionaries(st.sampled_from(["", "path", "filepaths"]), well_typed(item, depth), max_size=2)
        case types.LiteralType(values=values):
            return st.sampled_from(values)
        case types.StrType():
            return st.sampled_from(["", "a", "b", "task", "present_files", "web_search", "<think>[x](http://[", "[1]"])
        case types.IntType() | types.FloatType():
            return st.sampled_from([0, 1, -1, run_file.MAX_NUMBER, -run_file.MAX_NUMBER])
        case types.BoolType():
            return st.booleans()
    return st.none()


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(well_typed(msgspec.inspect.type_info(ev.Change)), min_size=6, max_size=12))
def test_any_file_that_is_accepted_can_be_shown_at_every_event(changes):
    lines = [json.dumps({"seq": seq, "at": -seq, "change": each}) for seq, each in enumerate(changes, 1)]
    events = decode_run(HEADER.replace(b":7", b":12") + "\n".join(lines).encode()).events
    player = Player(RenderOptions(NoFiles()), Disclosure(Redactor(), True))
    opened = frozenset(key for name in ("", "a", "b") for key in (f"r:{name}", f"c:{name}:0"))
    player.frame(Controls(), events)
    for event in events:
        assert player.frame(Controls(event.seq, opened=opened, payload_of=event.seq))["position"] == event.seq
