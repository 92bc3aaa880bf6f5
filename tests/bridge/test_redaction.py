import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat_app.bridge.arguments import ArgumentStream
from chat_app.bridge.redaction import HOLD, MASK, Redactor
from chat_app.bridge.wire import MAX_RESULT_CHARS, Reader
from tests.support.properties import cut, seeded

redactor = Redactor(["Zq blue heron Zq", ""])
# Every secret is made of "Zq", so that any part of one is known when it is seen.
BODY = "Zq7" * 12
KEY_BLOCK = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{BODY}\nDEK-Info: {BODY}\n-----END RSA PRIVATE KEY-----"
SECRETS = [
    ("DB_PASSWORD={} ./run", "Zq"),
    ("aws_secret_access_key = {}", BODY),
    ("client_secret: {}", "Zq!Zq"),
    ('{{"apiKey": "{}", "n": 1}}', 'Zq \\" Zq'),
    ('curl -d "{{\\"token\\": \\"{}\\"}}"', "Zq Zq"),
    ("passphrase='{}'", "Zq(Zq) Zq"),
    ("https://x.test/?access_token={}&page=2", BODY),
    ("mysql --password {} shop", "Zq"),
    ("postgres://app:{}@db/shop", "Zq@Zq"),
    ("-H 'Authorization: {}'", "Basic Zq=="),
    ("Cookie: {}", "a=Zq; b=Zq"),
    ("send Bearer {} along", BODY),
    *(("use {} now", prefix + BODY) for prefix in ("sk-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-")),
    *(("use {} now", token) for token in (f"hf_{BODY}", f"tvly-{BODY}", f"AIza{BODY[:35]}", "AKIA" + "ZQ" * 8)),
    ("jwt {}", f"eyJ{BODY}.{BODY}.{BODY}"),
    ("key:\n{}\ndone", KEY_BLOCK),
    ("the word is {}.", "Zq blue heron Zq"),
]
ORDINARY = [
    "def login(user: str, password: str, token: bytes | None = None) -> None:",
    "token = get_token(request)",
    "self.token = self.lexer.next()",
    'api_key = os.environ["API_KEY"]',
    "const secret = process.env.SECRET;",
    "interface Login { password: string; token: null }",
    "export GITHUB_TOKEN=$TOKEN PASSWORD=${PASSWORD}",
    "if token == expected: max_tokens = 4096",
    "docker login --password-stdin --token --verbose",
    "They hold bearer instruments. The secret of good bread is time, a token of patience.",
    "A risk-adjusted-return-analysis of the task-force-recommendations",
    "https://example.com:8443/threads/12/user-data and mail@example.com",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b in /mnt/user-data/outputs/a.md",
]
HOST_PATH = "/srv/Zq/users/default/threads/1f-2e/user-data/outputs/a.md"


def streamed(source, places):
    stream, args = ArgumentStream(redactor), {}
    for piece in cut(source, places):
        for name, more in stream.feed(piece):
            args[name] = args.get(name, "") + more
    return args


@pytest.mark.parametrize(("around", "secret"), SECRETS)
def test_a_secret_is_masked_and_its_surroundings_are_kept(around, secret):
    text = around.format(secret)
    assert redactor.text(text) == around.format(MASK)
    source = json.dumps({"content": f"{text}\n{text}"})
    assert streamed(source, range(len(source))) == {"content": "\n".join([around.format(MASK)] * 2)}


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_code_and_prose_are_left_alone(text):
    assert redactor.text(text) == text


def test_a_host_path_becomes_the_path_that_the_agent_sees():
    assert redactor.text(f"No such file: '{HOST_PATH}'") == "No such file: '/mnt/user-data/outputs/a.md'"


def test_a_value_under_a_secret_name_is_masked_whatever_its_shape():
    value = {"env": [{"DB_Password": 1234, "credentials": {"a": "b"}}], "max_tokens": 5, "token": None}
    assert redactor.value(value) == value | {"env": [{"DB_Password": MASK, "credentials": MASK}]}


def test_what_is_nested_too_deeply_to_check_is_masked():
    assert "leaf" not in repr(redactor.value(json.loads("[" * 200 + '"leaf"' + "]" * 200)))


def test_cutting_a_huge_result_short_lets_out_no_part_of_a_secret():
    text = "word " * (MAX_RESULT_CHARS // 5 - 2) + f"ghp_{BODY}"
    shown = Reader(redactor).result({"content": text}).text
    assert "Zq" not in shown
    assert MAX_RESULT_CHARS - 2 * HOLD < len(shown) <= MAX_RESULT_CHARS


parts = st.sampled_from(
    [around.format(secret) + "\n" for around, secret in SECRETS]
    + [f" ghp_{BODY} ", f" eyJ{BODY}.{BODY * 100}.{BODY} ", f" {HOST_PATH} ", "filler " * 400, ORDINARY[10] * 50]
    + ['"', "\\", "\n", "港🦀\n", "\t"]
)


@seeded
@given(
    st.dictionaries(st.sampled_from(["path", "content", "api_key"]), st.lists(parts, min_size=1).map("".join)),
    st.lists(st.integers(0, 20_000), min_size=20),
    st.booleans(),
)
def test_streamed_arguments_equal_the_stored_ones_wherever_the_chunks_are_cut(args, places, ascii_only):
    source = json.dumps({"lines": [1, {"a": "b"}], **args, "append": True}, ensure_ascii=ascii_only)
    shown = streamed(source, places)
    assert shown == redactor.value(args)
    assert "zq" not in repr(shown).lower()


@pytest.mark.parametrize("source", ["not json", "[1, 2", '{"a" "b"}', '{"a": "\\ud83d x', "[" * 5000])
def test_arguments_that_are_not_an_object_of_json_give_no_preview(source):
    assert streamed(source, range(0, len(source), 3)) == {}


NASTY = ["://a:", "bearer ", "bearer a", "token=", "token= ", 'token="\\', "--a-", "eyJaaaaaaaa", "eyJaaaaaaaa.", "sk-"]
NASTY += ["/a", "/threads/", "cookie:", " ", "-----BEGIN PRIVATE KEY-----", "-----BEGIN PRIVATE KEY----", "token=a."]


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
