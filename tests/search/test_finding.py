from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.passages import Passages
from chat_app.render.transcript.turns import RenderOptions
from tests.search.test_index import turn

ANSWER = """A **night**
ferry &amp; [its link](https://example.com/hidden) $x^2$

| ab | cd |
|-|-|

```python
if a < b: pass
```

```mermaid
graph TD
```"""


def counts(turns, phrase):
    return [
        (passage.row, count) for passage, count in Passages(RenderOptions(FileUrls("", "t"))).matches(turns, phrase)
    ]


def test_a_phrase_is_found_in_the_text_as_it_is_shown():
    turns = [turn("a", "Night  ferry, **night** ferry?", ANSWER, {"reasoning": ("unseen",)})]
    assert counts(turns, "night ferry") == [("t:a-a:0", 1), ("u:a-q", 1)]
    assert counts(turns, "**") == [("u:a-q", 2)]
    for shown in ["ferry & its", "a < b"]:
        assert counts(turns, shown) == [("t:a-a:0", 1)]
    for unseen in ["hidden", "unseen", "abcd", "python", "graph", "x2", "strong", ".*", " "]:
        assert counts(turns, unseen) == []
