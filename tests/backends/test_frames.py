"""No frame, however it is bent, takes a run down."""

import json

import msgspec
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from chat_app.backends.http.client import Frame
from chat_app.backends.langchain.frames import Translator
from chat_app.backends.langchain.reader import Reader
from chat_app.fold import events as ev
from chat_app.fold.reducer import changed
from chat_app.fold.turn import Turn
from chat_app.redaction import Redactor
from tests.support.conversation import message
from tests.support.properties import seeded
from tests.support.recordings import runs_of
from tests.support.stack import rows_of

reader = Reader(Redactor())
FRAMES = [
    frame
    for name in ("subtasks", "todos", "clarification-form", "upload", "model-error-400", "run-error", "bad-tool-args")
    for frame in runs_of(name)[0].frames
    if frame.event != "metadata" and (not isinstance(frame.data, dict) or any(frame.data.values()))
]
WRONG = [None, True, -1, 10**400, 1.5, "", "text", [], [None], ["text"], {}, {"type": "ai"}]


def bent(value, rng):
    """`value` with about one part in twelve replaced by something of another shape."""
    if rng.random() < 1 / 12:
        return rng.choice(WRONG)
    if isinstance(value, dict):
        return {key: bent(each, rng) for key, each in value.items()}
    return [bent(each, rng) for each in value] if isinstance(value, list) else value


@settings(seeded, max_examples=25, phases=[Phase.generate])
@given(st.randoms(use_true_random=True))
def test_whatever_a_bent_frame_gives_can_be_folded_logged_and_drawn(rng):
    translator, turn = Translator(reader), Turn("r1")
    for frame in FRAMES:
        for change in translator.changes(Frame(frame.event, json.dumps(bent(frame.data, rng))), turn):
            assert msgspec.json.decode(msgspec.json.encode(change), type=ev.Change) == change
            turn = changed(turn, change, 1)
    assert rows_of([changed(turn, ev.RunStopped(), 2)], opened=True)


@pytest.mark.parametrize(("kind", "key"), [("human", "m1"), ("ai", "m1__user")])
def test_the_user_suffix_means_something_only_on_a_human_message(kind, key):
    assert reader.message(message(kind, "Hi", id="m1__user")).id == key


@pytest.mark.parametrize(
    "raw",
    [
        message("system", "Hidden"),
        message("human", "Hidden", name="summary"),
        message("ai", "Hidden", additional_kwargs={"hide_from_ui": True}),
    ],
)
def test_a_hidden_message_is_read_neither_as_a_message_nor_as_a_subtasks_step(raw):
    assert reader.message(raw) is None
    assert reader.subtask_step(1, raw).text == ""


@pytest.mark.parametrize("node", ["TitleMiddleware.after_model", "tools"])
def test_a_side_calls_tokens_are_not_the_answer(node):
    data = json.dumps([message("AIMessageChunk", "A title"), {"langgraph_node": node}])
    assert Translator(reader).changes(Frame("messages", data), Turn()) == []
