import json
import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat_app.backends.langchain.arguments import ArgumentStream
from chat_app.backends.langchain.reader import MAX_RESULT_CHARS, Reader
from chat_app.redaction import HOLD, Redactor
from tests.redaction.samples import FORMS, ORDINARY, PROVIDERS, filled
from tests.support.properties import cut, seeded

redactor = Redactor(["blue heron"])
SECRETS = [text for form, makers in FORMS for text in filled(form, makers, 1)]
TOKENS = [make(random.Random(0)) for make in PROVIDERS.values()]


def streamed(source, places):
    stream, args = ArgumentStream(redactor), {}
    for piece in cut(source, places):
        for name, more in stream.feed(piece):
            args[name] = args.get(name, "") + more
    return args


@pytest.mark.parametrize("texts", [SECRETS, ORDINARY], ids=["secrets", "ordinary"])
def test_an_argument_that_streams_a_character_at_a_time_equals_the_stored_one(texts):
    for text in texts:
        args = {"content": f"{text}\n{text}"}
        source = json.dumps(args)
        assert streamed(source, range(len(source))) == redactor.value(args)


def test_lines_are_given_out_as_soon_as_nothing_later_can_change_them():
    lines = "a: 1\npassword: Zq7\nb: 2\n"
    assert redactor.settled_length(f"{lines}c") == len(lines)
    assert redactor.settled_length(f"{lines}secret: |\n  Zq7\n") == len(lines)


parts = st.one_of(
    st.sampled_from(SECRETS + ORDINARY + TOKENS),
    st.sampled_from(["filler " * 400, "港" * 2500, " /srv/threads/1f/user-data/a.md ", "blue heron"]),
    st.sampled_from(['"', "\\", "\n", "\n", " ", "港🦀\n", "\t"]),
)


@seeded
@given(
    st.dictionaries(st.sampled_from(["command", "content", "api_key"]), st.lists(parts, min_size=1).map("".join)),
    st.lists(st.integers(0, 20_000), min_size=20),
    st.booleans(),
)
def test_streamed_arguments_equal_the_stored_ones_wherever_the_chunks_are_cut(args, places, ascii_only):
    source = json.dumps({"lines": [1, {"a": "b"}], **args, "append": True}, ensure_ascii=ascii_only)
    assert streamed(source, places) == redactor.value(args)


@pytest.mark.parametrize("source", ["not json", "[1, 2", '{"a" "b"}', '{"a": "\\ud83d x', "[" * 5000])
def test_arguments_that_are_not_an_object_of_json_give_no_preview(source):
    assert streamed(source, range(0, len(source), 3)) == {}


def test_cutting_a_huge_result_short_lets_out_no_part_of_a_secret():
    text = "word " * (MAX_RESULT_CHARS // 5 - 2) + PROVIDERS["GitHub"](random.Random(0))
    shown = Reader(redactor).result({"content": text}).text
    assert "ghp_" not in shown
    assert MAX_RESULT_CHARS - 2 * HOLD < len(shown) < MAX_RESULT_CHARS + 20


NASTY = ["://a:", "://a:@", "bearer ", "bearer a", "token=", "token= ", 'token="\\', "--a-", "eyJaaaaaaaa", "sk-", "A1"]
NASTY += ["/a", "/threads/", "cookie:", " ", "-----BEGIN PRIVATE KEY-----", "-----BEGIN PRIVATE KEY----", "token=a."]
NASTY += ["eyJaaaaaaaa.", "key", "token=f(", "password:\n", "password: |\n ", "<token>", "curl -u ", "token='''", "\n"]


@pytest.mark.parametrize("unit", NASTY)
def test_redaction_takes_linear_time(unit):
    def cost(chars):
        text = unit * (chars // len(unit)) + " /threads/"
        began = time.thread_time()
        redactor.text(text)
        redactor.settled_length(text)
        return time.thread_time() - began

    # Processor time, which load does not change. Quadratic work would be 900 times as much.
    assert cost(60_000) < 200 * max(cost(2000), 0.001)
