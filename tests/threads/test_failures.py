import pytest

from chat_app.render.transcript.failures import readable


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Error code: 400 - {'error': {'message': 'Too long', 'type': 'invalid'}}", "Error code: 400 - Too long"),
        ("""429 - {'type': 'error', 'error': {'message': "You're out of credit"}}""", "429 - You're out of credit"),
        ("Error code: 500 - {'error': {'code': 7}}", "Error code: 500 - {'error': {'code': 7}}"),
        ("The model is busy.", "The model is busy."),
    ],
)
def test_a_providers_reply_is_cut_down_to_its_message(message, shown):
    assert readable(message) == shown
