import pytest

from chat_app.backends.errors import BackendError
from chat_app.backends.langchain.questions import read_answer, read_question
from tests.support.questions import CHOICE, FORM

FILLED = {"field:name": [" Ada "], "field:gear": ["option-2"]}


def answer(kind, entries):
    return read_answer(read_question({"request_id": "q", **kind}), entries)


def test_a_choice_answers_with_its_value_and_id_and_own_words_with_no_id():
    assert answer(CHOICE, {"choice": ["option-2"]}) == ("Evening", "option-2")
    assert answer(CHOICE, {"text": [" Noon\n"]}) == ("Noon", "")


def test_a_form_leaves_blanks_out_but_keeps_a_zero_and_says_no_for_an_unticked_box():
    text, _ = answer(FORM, FILLED | {"field:notes": [" "], "field:weight": ["0"], "field:deck": ["not offered"]})
    assert text == (
        "Name: Ada\nWeight: 0\nGear: Net\nPets: no\n"
        '[values: {"name": "Ada", "weight": "0", "gear": ["Net"], "pets": false}]'
    )


@pytest.mark.parametrize(
    ("kind", "entries", "reason"),
    [
        (CHOICE, {"text": ["  "]}, "Choose or write"),
        (CHOICE, {"choice": ["option-9"]}, "Choose or write"),
        (CHOICE | {"input_mode": "single_choice"}, {"text": ["Noon"]}, "Choose or write"),
        (FORM, FILLED | {"field:name": ["  "]}, "“Name” is required"),
        (FORM, FILLED | {"field:gear": ["option-9"]}, "“Gear” is required"),
        (FORM | {"fields": [{"name": "Agree", "type": "checkbox", "required": True}]}, {}, "“Agree” is required"),
    ],
)
def test_an_incomplete_answer_is_refused(kind, entries, reason):
    with pytest.raises(BackendError, match=reason):
        answer(kind, entries)
