import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat_app.backends.errors import BackendError
from chat_app.backends.langchain.interrupts import read_interrupt
from chat_app.fold import decisions
from chat_app.fold.decisions import Decision, pause_id
from chat_app.fold.messages import Interrupt, Prompt
from chat_app.fold.outcome import RunRecord
from chat_app.fold.thread import Checkpoint, Thread
from chat_app.fold.transcript import turns_of
from chat_app.fold.turn import Turn
from chat_app.redaction import MASK, Redactor
from chat_app.redaction.unmasking import AmbiguousMask, unmasked
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.approvals import HIDDEN, MAX_CHARS, TOO_LONG, approval_rows
from chat_app.settings import Settings
from chat_app.threads import answers

HOSTS = [{"host": "a", "token": "one"}, {"host": "b", "token": "two"}]
KEYS = ["sk-" + letter * 20 for letter in "ab"]


@pytest.mark.parametrize(
    ("real", "edited", "sent"),
    [
        ({"n": 1, "credentials": {"a": 1}}, {"n": True, "credentials": MASK}, {"n": True, "credentials": {"a": 1}}),
        ({"token": "old"}, {"token": "new"}, {"token": "new"}),
        ({"token": "old"}, {}, {}),
        ({KEYS[0]: 1}, {MASK: 2}, {KEYS[0]: 2}),
        ("TOKEN=abc run a", f"TOKEN={MASK} run b", "TOKEN=abc run b"),
        ("TOKEN=abc SECRET=xyz go", f"cd /; SECRET={MASK} TOKEN={MASK} go", "cd /; SECRET=xyz TOKEN=abc go"),
        ("a token=x1\nb token=y2", f"b token={MASK}", "b token=y2"),
        (HOSTS, [{"host": "b", "token": MASK}, {"host": "a", "token": MASK}], HOSTS[::-1]),
        (HOSTS, [{"host": "b", "token": MASK}], HOSTS[1:]),
        (HOSTS, [{"host": "a", "token": MASK}, {"host": "c", "token": MASK}], [HOSTS[0], HOSTS[1] | {"host": "c"}]),
        (["/srv/threads/t/user-data/a", 1], ["/mnt/user-data/a", 2], ["/srv/threads/t/user-data/a", 2]),
    ],
)
def test_an_edit_gets_its_secrets_back(real, edited, sent):
    assert json.dumps(unmasked(edited, real, Redactor())) == json.dumps(sent)


@pytest.mark.parametrize(
    ("real", "edited"),
    [
        ({"token": "abc"}, {"note": MASK}),
        ({"token": "abc"}, {"token": f"{MASK}x"}),
        ({"token": "abc"}, {"token": [MASK]}),
        ("TOKEN=abc run", f"echo {MASK}"),
        (f"use {KEYS[0]}", f"use {MASK} then x{MASK}"),
        ("a token=x1\nb token=y2", f"c token={MASK}"),
        (KEYS, [MASK]),
        (HOSTS, [{"host": "c", "token": MASK}, {"host": "d", "token": MASK}]),
    ],
)
def test_an_edit_that_leaves_a_mask_in_doubt_is_refused(real, edited):
    with pytest.raises(AmbiguousMask, match="not clear which hidden value"):
        unmasked(edited, real, Redactor())


WORDS = st.lists(st.sampled_from(["token=", "secret=", "a", "b", " ", "\n", '"', *KEYS]), max_size=8).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(WORDS, WORDS, WORDS)
def test_no_edit_sends_a_mask_or_shows_what_was_hidden(real, before, after):
    redactor = Redactor()
    edited = before + redactor.text(real) + after
    try:
        sent = unmasked(edited, real, redactor)
    except AmbiguousMask:
        assert edited != redactor.text(real)
    else:
        assert MASK not in sent
        assert redactor.text(sent) in (edited, redactor.text(edited))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.builds(Decision, st.sampled_from(["edit", "reject"]), st.text(" \n:ab\r"))))
def test_decisions_are_read_as_they_were_written(made):
    assert decisions.read(decisions.written(made)) == made


def asking(args, description="", allowed=("approve", "edit", "reject")):
    value = {
        "action_requests": [{"name": "bash", "args": args, "description": description}],
        "review_configs": [{"action_name": "bash", "allowed_decisions": list(allowed)}],
    }
    return read_interrupt({"id": "i", "value": value}, Redactor())


def card(interrupt, next_prompt=None, show_details=True):
    turn = Turn("run", "waiting", interrupts=(interrupt,))
    [row] = approval_rows(turn, next_prompt, next_prompt is None, show_details, FileUrls("", "t"))
    return row


def test_the_description_is_shown_without_its_copy_of_the_arguments():
    args = {"credentials": {"user": "u", "pin": "1234"}}
    asked = asking(args, f"Careful!\n\nTool: bash\nArgs: {args}")
    assert asked.actions[0].note == "Careful!"
    assert "1234" not in repr(card(asked))


def test_invisible_characters_are_spelled_out_and_survive_an_edit():
    args = {"command": "ls \u202e\r mr"}
    [ask] = card(asking(args)).asks
    assert ask.details[0].text == r"ls \u202e\u000d mr"
    assert json.loads(ask.editable) == args


def test_without_tool_details_only_the_steps_summary_shows_and_nothing_can_be_edited():
    asked = asking({"command": "make", "stdin": "private"}, "Feeds it private")
    [ask] = card(asked, show_details=False).asks
    assert (ask.target, ask.caveat, ask.offers) == ("make", HIDDEN, ("approve", "reject"))
    edited = Prompt("p", decisions.written([Decision("edit", '{"stdin": "private"}')]), answers="i")
    assert "private" not in repr([ask, card(asked, edited, show_details=False)])


def test_without_tool_details_a_form_that_edits_is_refused(monkeypatch):
    monkeypatch.setattr(answers, "get_settings", lambda: Settings(tool_details=False))
    assert answers.decisions_in({"decision-0": ["reject"], "reject-0": ["No"]}) == [Decision("reject", "No")]
    with pytest.raises(BackendError, match=HIDDEN):
        answers.decisions_in({"decision-0": ["edit"], "edit-0": ["{}"]})


def test_arguments_too_long_to_show_say_so_and_cannot_be_edited():
    [ask] = card(asking({"command": "x" * 2 * MAX_CHARS, "more": 1})).asks
    assert (ask.caveat, ask.offers, len(ask.details[0].text)) == (TOO_LONG, ("approve", "reject"), MAX_CHARS)


def test_an_approval_with_no_known_decision_takes_a_reply():
    [ask] = card(asking({}, allowed=["escalate"])).asks
    assert ask.offers == ("reply",) and "escalate" in repr(ask.details)


def test_a_card_closes_as_skipped_when_an_ordinary_message_follows():
    row = card(asking({}), Prompt("p", "approve"))
    assert (row.state, row.asks[0].decision, row.asks[0].offers) == ("skipped", "", ())


def test_the_same_interrupt_asked_by_a_later_run_can_be_answered_again():
    first, second = (Turn(run, seq=1, interrupts=(Interrupt("i", "Again?"),)) for run in "ab")
    assert pause_id(first) != pause_id(second)


@pytest.mark.parametrize(("pending", "status"), [((), "succeeded"), ((Interrupt("j", "More?"),), "waiting")])
def test_a_card_that_another_client_answered_unwatched_gives_way(pending, status):
    prompt = Prompt("p", "Go")
    logged = Turn("a", "waiting", ("p",), {"p": prompt}, interrupts=(Interrupt("i", "Sure?"),), seq=3)
    records = (RunRecord("a", "success"), RunRecord("b", "success", prompt=Prompt("r", "", answers="i")))
    thread = Thread(checkpoint=Checkpoint((prompt,), interrupts=pending), records=records, runs={"a": logged})
    [turn] = turns_of(thread)
    assert (turn.status, turn.interrupts) == (status, pending)
