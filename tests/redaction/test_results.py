import pytest

from chat_app.bridge.redaction import Redactor
from chat_app.bridge.wire import MAX_RESULT_CHARS, Reader


@pytest.mark.parametrize("unit", ["x", "QUJD/+9z", "1.5:", "港"])
def test_a_huge_result_of_one_line_shows_its_start(unit):
    text = unit * (MAX_RESULT_CHARS + 1)
    assert Reader(Redactor()).result({"content": text}).text == f"{text[:MAX_RESULT_CHARS]}\n…"
