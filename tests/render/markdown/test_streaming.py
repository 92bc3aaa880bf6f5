import random
import re
from bisect import bisect_left
from itertools import zip_longest

import pytest

from chat_app.fold.text import paged
from chat_app.render.files.paths import FileUrls
from chat_app.render.markdown import MarkdownStream, inline, render_markdown
from chat_app.render.markdown.leaves import LONGEST_LINE
from chat_app.render.markdown.lines import BLOCK_SIZE
from chat_app.render.transcript.prose import Prose
from tests.support.conversation import pieces

from .helpers import finished, frames, rendered, streaming, visible

SHAPES = {
    "fence": ("```python\n", "w{} = load(1)\n"),
    "fence of one line": ("```\n", "w{},"),
    "table": ("| a | b |\n|-|-|\n", "| w{} | **b** |\n"),
    "list": ("", "1. w{} *b*\n"),
    "nested list": ("1. a\n   - b\n", "     - w{}\n"),
    "fence in a list": ("- a\n  ```\n", "  w{}\n"),
    "quote": ("", "> w{} `b`\n"),
    "paragraph": ("", "Some **bold w{} text** here. "),
    "paragraph without spaces": ("", "w{}港"),
    "heading": ("# ", "w{} "),
    "formula": ("$$\n", "w{} +\n"),
    "footnote": ("[^a]: a\n", "    w{} *b*\n"),
}
ONE_LINE = ("paragraph", "paragraph without spaces", "heading")


def long_text(shape, count=1200):
    start, unit = SHAPES[shape]
    return start + "".join(unit.format(number) for number in range(count))


def shared_start(one, other):
    return bisect_left(range(len(one)), True, key=lambda end: not other.startswith(one[: end + 1]))


def test_any_chunking_gives_the_same_blocks_as_a_cold_render():
    rng = random.Random(3)
    atoms = [*"*_`[]|$\\#-> \n\n\ta港", "\r\n", "\n\n", "**", "\n```js\n", "\n- ", "\n  1. ", "\n|a|b|\n|-|-|\n", "$$"]
    atoms += ["[r]", "\n\n[r]: https://a.test\n", "[citation:A](https://a.test)", "some words. " * 9]
    atoms += ["[^n]", "\n[^n]: ", "[a](#a)", "\n# a\n", "\n```md\n", "\n|" + "wide|" * 900, r"\begin{align}"]
    for round_ in range(120):
        parts = rng.choices(atoms, k=40)
        if round_ % 4 == 0:
            parts.insert(rng.randrange(40), long_text(rng.choice(list(SHAPES)), 450))
        text, stream, start = "".join(parts), MarkdownStream(), 0
        while start < len(text):
            step = rng.choice([1, 2, 5, 17, 120])
            stream.feed(text[start : start + step])
            start += step
            assert rng.random() < 0.3 or "\0" not in "".join(stream.blocks)
        stream.finish()
        assert (stream.blocks, stream.sources) == (render_markdown(text), finished(text).sources)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("See **bel", "<p>See <strong>bel</strong></p>"),
        ("See **below*", "<p>See <strong>below</strong></p>"),
        ("See ***a b ", "<p>See <em><strong>a b</strong></em></p>"),
        ("See **a `b", "<p>See <strong>a <code>b</code></strong></p>"),
        ("See ~~a", "<p>See <s>a</s></p>"),
        ("See [the **map**](https://a.te", "<p>See the <strong>map</strong></p>"),
        ("See [citation:Tid", "<p>See </p>"),
        ("2*3 and rows[0", "<p>2*3 and rows[0</p>"),
        ("Text\n-", "<p>Text</p>"),
    ],
)
def test_half_written_syntax_is_shown_as_meant(text, html):
    assert streaming(text).blocks == [html]


def test_no_frame_shows_raw_syntax_or_takes_text_back():
    text = (
        "## Plan\n\nTake **the *early* boat**, run `ls` and read [the map](https://a.test/x). " * 2
        + "More **plain words** and `some code` follow. " * 8
        + "\n\n| Pier | Fare |\n|:--|--:|\n| **North** | 4 |\n\n1. one\n   - ~~two~~\n\n> three\n\n---\n\nend"
    ).replace(". ## Plan\n\n", ". ")
    final, before = visible(rendered(text)), ""
    for html in frames(text):
        shown = visible(html).rstrip()
        assert final.startswith(shown) and shown.startswith(before)
        before = shown
    assert before == final


def test_an_open_fence_grows_with_no_added_characters():
    start, code = "See **below\n~~~sh\n", "echo $1 ~a"
    for length, html in enumerate(list(frames(start + code))[len(start) :], 1):
        assert visible(html.partition("<pre")[2].partition(">")[2]) == code[:length]
    assert visible(rendered(start + code)) == f"See **belowsh{code}\n"


def test_a_half_written_row_and_code_line_show_at_once():
    assert "<td>x</td><td><strong>y</strong></td>" in streaming("|a|b|\n|-|-|\n| x | **y").blocks[0]
    assert "<i class=k>return</i> <i class=n>4</i>" in streaming("```py\nreturn 4").blocks[0]


def test_a_diagram_is_marked_only_once_its_fence_closes():
    text = "```mermaid\ngraph LR; Dock-->Ship\n"
    assert not any("diagram" in html for html in (*frames(text), rendered(text)))
    assert rendered(f"{text}```\n" * 2).count('class="code diagram"') == 2


def test_a_diagram_too_large_to_draw_says_so_once():
    html = rendered("```mermaid\ngraph LR\n" + "Dock-->Ship\n" * 1000 + "```")
    assert (html.count('class="code oversized"'), html.count("diagram")) == (1, 0)


def test_unchanged_blocks_keep_their_identity():
    stream = streaming("one [a]\n\ntwo")
    first, second = stream.blocks
    stream.feed("\n\nthree")
    stream.finish()
    assert stream.blocks[0] is first and stream.blocks[1] is second


@pytest.mark.parametrize("start", ["", "- ", "> ", "# ", "[^1]: "])
@pytest.mark.parametrize("unit", ["Some **bold w{} text** here. ", "w{}港", "w{} "])
def test_a_long_line_is_one_block_in_every_frame(start, unit):
    text, stream = "".join(map(unit.format, range(1000))).strip(), streaming(start)
    for piece in pieces(text, 190):
        stream.feed(piece)
        assert len(stream.blocks) == 1
    stream.finish()
    [block] = stream.blocks
    assert "<br>" not in block and block.count("<p") <= 1
    assert visible(block).endswith(text.replace("*", ""))


def test_a_long_paragraph_of_many_lines_is_cut_only_between_them():
    lines = [f"Line {number}. " + "More words. " * number + "End" for number in range(0, 400, 25)]
    blocks = render_markdown("\n".join(lines))
    assert len(blocks) > 2
    assert [visible(line) for block in blocks for line in block.split("<br>")] == lines


@pytest.mark.parametrize("shape", SHAPES)
def test_a_huge_element_continues_over_bounded_blocks(shape):
    count, longest = (15_000, LONGEST_LINE) if shape in ONE_LINE else (1200, BLOCK_SIZE)
    blocks = render_markdown(long_text(shape, count))
    assert len(blocks) > 2
    assert max(len(visible(block)) for block in blocks) <= longest + BLOCK_SIZE + 100
    assert all(re.match(r'<[^>]*class="[^"]*cont', block) for block in blocks[1:])
    text = visible("".join(blocks))
    assert re.findall(r"w(\d+)", text) == [str(number) for number in range(count)]
    assert "*" not in text


@pytest.mark.parametrize("shape", ["table", "list", "nested list", "quote", "paragraph"])
def test_the_text_parsed_for_a_chunk_does_not_grow_with_the_answer(shape, monkeypatch):
    stream, parsed, parse = streaming(long_text(shape)), [], inline.parse
    more = long_text(shape, 1300)[len(long_text(shape)) :].replace("w1", "*w*")
    monkeypatch.setattr(inline, "parse", lambda text, *rest: parsed.append(len(text)) or parse(text, *rest))
    for start in range(0, len(more), 5):
        stream.feed(more[start : start + 5])
        assert stream.blocks
    assert 0 < sum(parsed) / (len(more) / 5) < 150


@pytest.mark.parametrize("shape", SHAPES)
def test_a_growing_block_changes_only_near_its_end(shape):
    text, stream, before, sent = long_text(shape), MarkdownStream(), [], 0
    for start in range(0, len(text), 33):
        stream.feed(text[start : start + 33])
        for old, new in zip_longest(before, stream.blocks, fillvalue=""):
            if old is not new:
                kept = shared_start(old, new)
                sent += len(new) - kept - shared_start(old[kept:][::-1], new[kept:][::-1])
        before = list(stream.blocks)
    assert sent < 1.6 * len("".join(before))


def test_a_long_ordered_list_keeps_counting():
    for block in render_markdown(long_text("list"))[1:]:
        start, word = re.match(r'<ol start="(\d+)"[^>]*><li>w(\d+)', block).groups()
        assert int(start) == int(word) + 1


def test_the_parts_of_a_long_table_share_their_columns():
    blocks = render_markdown(long_text("table"))
    assert len({re.search("<table.*</colgroup>", block)[0] for block in blocks}) == 1
    assert "".join(blocks).count("<thead>") == 1


@pytest.mark.parametrize("shape", ["fence", "fence of one line", "table"])
def test_copy_on_a_long_element_gives_all_of_it(shape):
    text = long_text(shape)
    stream = finished(f"```\nshort\n```\n\n{text}")
    _, number = re.findall(r'data-block="(\d+)"', "".join(stream.blocks))
    assert stream.source_of(int(number)) == re.sub("```.*\n", "", text).removesuffix("\n")


@pytest.mark.parametrize("shape", SHAPES)
def test_an_ordinary_element_is_one_block(shape):
    assert len(render_markdown(long_text(shape, 40))) == 1


def test_each_block_of_a_very_long_line_has_a_row_of_its_own():
    rows = (
        Prose(FileUrls("", "t")).update(paged("Intro\n\n" + "More words. " * 9000), complete=True).rows("k", "answer")
    )
    assert [len(row.blocks) for row in rows] == [2, 1, 1, 1]
