import json

import pytest

from chat_app.fold.text import extended, paged
from chat_app.render.files.document import Document, FileChange, change_rows
from chat_app.render.files.paths import FileUrls
from chat_app.render.markdown import CodeStream, MarkdownStream, render_markdown

SECTION = "## Tides\n\nLow water is **at noon**.\n\n- one\n- two\n\n```py\nx = 1\n```\n\n"


def blocks_of(document):
    return [block for row in document.rows for block in row.blocks]


def show_all(document, text, new_stream=MarkdownStream, complete=True):
    ops = document.show_text(text, complete, new_stream)
    while document.is_behind:
        ops += document.show_text(text, complete, new_stream)
    return ops


def test_a_streamed_text_ends_as_the_whole_one_would():
    document, text, source = Document(), (), "See [the table][t].\n\n" + SECTION * 20 + "[t]: https://example.com\n"
    for start in range(0, len(source), 7):
        text = extended(text, source[start : start + 7])
        document.show_text(text, False, MarkdownStream)
    document.show_text(text, True, MarkdownStream)
    assert blocks_of(document) == render_markdown(source)
    assert document.show_text(paged(source), True, MarkdownStream) == []


@pytest.mark.parametrize("kind", [MarkdownStream, CodeStream])
def test_a_chunk_is_rendered_and_sent_alone_however_long_the_text(kind):
    fed = []

    class Counting(kind):
        def feed(self, text):
            fed.append(text)
            super().feed(text)

    def new_stream():
        return Counting("a.txt") if kind is CodeStream else Counting()

    document, text = Document(), paged(SECTION * 1500)
    show_all(document, text, new_stream, complete=False)
    fed.clear()
    ops = document.show_text(extended(text, "More"), False, new_stream)
    assert fed == ["More"]
    assert "More" in json.dumps(ops)
    assert len(json.dumps(ops)) < 200


def test_a_new_version_of_a_long_text_sends_only_what_differs():
    document, source = Document(), "A line of prose.\n\n" * 4000
    show_all(document, paged(source + "draft"))
    assert len(json.dumps(show_all(document, paged("The" + source[1:] + "final")))) < len(source) / 50
    assert blocks_of(document)[-1] == "<p>final</p>"


def test_a_diff_keeps_markup_as_text_and_drops_only_its_header():
    heading, diff = change_rows([FileChange("/mnt/user-data/outputs/a", "modified", 1, 1, "--- a\n+++ b\n--- x\n+<b>")])
    assert heading.name == "outputs/a"
    assert diff.blocks == ('<pre class="diff"><del>--- x\n</del><ins>+&lt;b&gt;\n</ins></pre>',)


def test_paths_in_markdown_become_addresses_of_the_threads_files():
    urls = FileUrls("/base", "t")
    (block,) = render_markdown("![a](100%2541%20%23.png) ![b](../x.png)", urls.resolve)
    assert 'src="/base/files/t/mnt/user-data/outputs/100%2541%20%23.png"' in block
    assert block.count("<img") == 1
    assert urls.beside("/out/docs/a.md", "../b.png") == "/base/files/t/out/b.png"
