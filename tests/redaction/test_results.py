import pytest

from chat_app.backends.langchain.reader import MAX_RESULT_CHARS, Reader
from chat_app.redaction import Redactor


@pytest.mark.parametrize("unit", ["x", "QUJD/+9z", "1.5:", "港"])
def test_a_huge_result_of_one_line_shows_its_start(unit):
    text = unit * (MAX_RESULT_CHARS + 1)
    assert Reader(Redactor()).result({"content": text}).text == f"{text[:MAX_RESULT_CHARS]}\n…"
