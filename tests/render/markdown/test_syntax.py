import random
import re

import pytest
from markdown_it import MarkdownIt

from chat_app.render.markdown import MarkdownStream, Source, render_markdown

from .helpers import finished, rendered, visible


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**渡轮（夜班）**已取消", "<p><strong>渡轮（夜班）</strong>已取消</p>"),
        ("**締切：**3日後", "<p><strong>締切：</strong>3日後</p>"),
        ("这是**“重点”**吧", "<p>这是<strong>“重点”</strong>吧</p>"),
        ("**(예시)**입니다", "<p><strong>(예시)</strong>입니다</p>"),
        ("`**締切：**3日後`", "<p><code>**締切：**3日後</code></p>"),
        ("变量_名_称 and snake_case_name", "<p>变量_名_称 and snake_case_name</p>"),
        ("Tea is **$4** and cake is $6.50.", "<p>Tea is <strong>$4</strong> and cake is $6.50.</p>"),
        ("~~late~~ about ~5 or ~6", "<p><s>late</s> about ~5 or ~6</p>"),
        ("List<T> & <thinking>", "<p>List&lt;T&gt; &amp; &lt;thinking&gt;</p>"),
        ("one\r\ntwo\rthree", "<p>one<br>two<br>three</p>"),
        ("\ufeff# Title #", '<h1 data-anchor="title">Title</h1>'),
        ("**Later**\n3. c\n4. d", '<p><strong>Later</strong></p><ol start="3"><li>c</li><li>d</li></ol>'),
        ("- [x] a", '<ul><li class="task"><input type="checkbox" disabled checked>a</li></ul>'),
        ("- [ ] a", '<ul><li class="task"><input type="checkbox" disabled>a</li></ul>'),
    ],
)
def test_text_is_formatted(text, html):
    assert rendered(text) == html


@pytest.mark.parametrize(
    "text",
    ["$5-$10", "from $5 to $10", "$HOME/$USER", "${A}/${B}", "US$5 or US$6", "$5 or 6$", "茶$4，蛋糕$", "$$$ dear"],
)
def test_prices_and_variables_are_not_formulas(text):
    assert rendered(text) == f"<p>{text}</p>"


@pytest.mark.parametrize(
    "text",
    ["$x$", "$2^n$", "$2 + 2$", "$$a$$", "$$\na\n- b\n$$", "\\[\na\n=\nb\n\\]", "- a\n  $$\n  b\n  $$", r"\(a<b\)"],
)
def test_formulas_become_mathml(text):
    assert rendered(text).count("<math") == 1


def test_backslash_delimiters_make_formulas_outside_code():
    html = rendered("面积（\\(r^2\\)）、周长\\(2r\\)\n\n\\[ a+b \\]\n\n`\\(x\\)` and \\[1\\]")
    assert html.count("<math") == 3
    assert "<code>\\(x\\)</code> and [1]" in html


def test_a_formula_that_never_closes_loses_no_text():
    assert visible(rendered("$$ is mid-range\n\nnext")) == "$$ is mid-rangenext"


def test_an_invalid_formula_shows_its_source():
    assert rendered("$x^$") == '<p><code class="tex">x^</code></p>'


@pytest.mark.parametrize(
    ("text", "href"),
    [
        ("See https://a.test/x_y_z.", "https://a.test/x_y_z"),
        ("(https://a.test/b_(c))", "https://a.test/b_(c)"),
        ("**https://a.test/?a=1&b=2**", "https://a.test/?a=1&amp;b=2"),
        ("见https://a.test/x。好", "https://a.test/x"),
        ("www.a.test, then", "https://www.a.test"),
        ("<me@a.test>", "mailto:me@a.test"),
        ("[https://b.test](https://a.test)", "https://a.test"),
        ("[x][r]\n\nlater\n\n[R]: https://a.test", "https://a.test"),
        ("| h |\n|-|\n| [r] |\n\n[r]: <https://a.test>", "https://a.test"),
    ],
)
def test_links_open_in_a_new_tab(text, href):
    assert re.findall("<a [^>]*>", rendered(text)) == [f'<a href="{href}" target="_blank" rel="noopener noreferrer">']


def test_tables_align_pad_and_break_cells():
    html = rendered("Fares:\n| a | b |\n|:-:|--:|\n| x\\|y<br>z |\n")
    assert html.startswith("<p>Fares:</p>")
    assert '<tr><td class="center">x|y<br>z</td><td class="right"></td></tr>' in html


def cells(text):
    return [
        [visible(each) for each in re.findall("<t[hd].*?>(.*?)</t[hd]>", row)]
        for row in rendered(text).split("<tr>")[1:]
    ]


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("| $P(A|B)$ | odds | 1 |", ["P(A|B)", "odds", "1"]),
        (r"| \(|x|\) | `ls | wc` | 1 |", ["|x|", "ls | wc", "1"]),
        ("| ``a|`b`` | `c||d` | 1 |", ["a|`b", "c||d", "1"]),
        ("| [Tides | Port](https://a.test) | b | 1 |", ["Tides | Port", "b", "1"]),
        ("| a | b | c | d|e |", ["a", "b", "c | d|e"]),
        ("| a | b | c | | |", ["a", "b", "c"]),
        ("| ` | tick | ` |", ["`", "tick", "`"]),
        ("|$5|$6|$7|", ["$5", "$6", "$7"]),
        ("| a |", ["a", ""]),
    ],
)
def test_a_bar_too_many_is_text(row, shown):
    assert cells(f"| `a|b` | c | d |\n|-|-|-|\n{row}") == [["a|b", "c", "d"], shown]


@pytest.mark.parametrize(("columns", "width"), [(65, 3), (65, 60), (500, 8)])
@pytest.mark.parametrize("above", ["", "Some words. " * 160 + "\n"])
def test_a_wide_table_is_a_table(columns, width, above):
    row = [f"c{number}".ljust(width, "x") for number in range(columns)]
    lines = ("| " + " | ".join(each) + " |" for each in (row, ["-" * width] * columns, row))
    assert cells(above + "\n".join(lines)) == [row, row]


def test_short_rows_of_a_wide_table_cost_no_more_than_their_text():
    assert len(rendered("|a" * 500 + "\n" + "|-" * 500 + "\n|b" * 1000)) < 300_000


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ("```markdown", "# Use\n```sh\nls\n```\nThen\n```py\npass\n```\nDone"),
        ("```MD", "1. ```sh\n   ls\n   ```\n- a\n\n    ```sh\n    ls\n    ```"),
        ("```md", "````markdown\n```sh\nls\n```\n````"),
        ("```md", "```sh\n```py\n```"),
        ("~~~markdown", "~~~sh\nls\n~~~\n```sh"),
        ("````markdown", "```sh\nnever closed"),
        ("```sh", "cat <<END\n```py"),
    ],
)
def test_a_fence_ends_where_its_writer_meant(outer, inner):
    stream = finished(f"{outer}\n{inner}\n{re.match('[`~]+', outer)[0]}\n\nAfter")
    assert (stream.source_of(1), stream.blocks[1:]) == (inner, ["<p>After</p>"])


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"\[Draft] plan", "[Draft] plan"),
        (r"\[Draft] plan_a = \[1\]", "[Draft] plan_a = [1]"),
        (r"\[Draft plan", "[Draft plan"),
        ("Call handlers[name](event)", "Call handlers[name](event)"),
        ("Match [^a-z] or [^abc]", "Match [^a-z] or [^abc]"),
        ("[Note]: late", "[Note]: late"),
        ("[gone](#nowhere)", "gone"),
    ],
)
def test_brackets_that_are_no_markup_stay_text(text, shown):
    assert rendered(text, lambda path: "/files/x") == f"<p>{shown}</p>"


def test_a_definition_is_shown_unless_a_link_shows_its_address():
    html = rendered("See [1].\n\n[1]: https://a.test\n[2]: https://b.test\n[1]: https://c.test")
    assert visible(html) == "See 1.[2]: https://b.test[1]: https://c.test"


@pytest.mark.parametrize(
    ("written", "shown"), [([1, 1, 1], [1, 2, 3]), ([3, 2, 1], [3, 2, 1]), ([2019, 2023, 2024], [2019, 2023, 2024])]
)
def test_a_list_keeps_its_numbers(written, shown):
    html = rendered("".join(f"{number}. a\n" for number in written))
    numbers = [int(re.match(r'<ol(?: start="(\d+)")?', html)[1] or 1) - 1]
    for value in re.findall(r'<li(?: value="(\d+)")?', html):
        numbers.append(int(value or numbers[-1] + 1))
    assert numbers[1:] == shown


def test_a_footnote_and_its_mark_link_to_each_other():
    first, note, last = render_markdown("Low[^Tide] at six[^2].\n\n[^tide]: See *this*.\n\n    And that.\n\nEnd")
    assert first == '<p>Low<sup><a data-anchor="to-note-tide" href="#note-tide">Tide</a></sup> at six<sup>2</sup>.</p>'
    label = '<a data-anchor="note-tide" href="#to-note-tide">tide</a>'
    assert (note, last) == (f'<div class="footnote">{label}See <em>this</em>.<p>And that.</p></div>', "<p>End</p>")


@pytest.mark.parametrize(
    ("headings", "slug"),
    [
        ("## 2. Costs & *risks*", "2-costs--risks"),
        ("# 🌊 [Tides](https://a.test) `now`", "-tides-now"),
        ("潮汐：表\n---", "%E6%BD%AE%E6%B1%90%E8%A1%A8"),
        ("# Use\n# Use", "Use-1"),
    ],
)
def test_a_link_leads_to_the_heading_with_its_slug(headings, slug):
    html = rendered(f"[down](#{slug})\n\n{headings}\n\n[up](#{slug})")
    assert re.findall('href="#(.*?)"', html) == re.findall('data-anchor="(.*?)"', html)[-1:] * 2


def test_citations_are_badges_and_are_counted_in_order():
    stream = finished(
        "[citation:Tides](https://b.test/1) [citation:Source](https://www.a.test/2)\n\n"
        "- [citation:Again](https://b.test/1) `[citation:Code](https://c.test)` ![citation:Image](https://d.test)"
    )
    assert stream.sources == [Source("Tides", "https://b.test/1", 2), Source("a.test", "https://www.a.test/2", 1)]
    assert "".join(stream.blocks).count('class="cite"') == 3


def test_files_resolve_to_our_urls():
    files = {"/mnt/user-data/outputs/图 1.png": "/files/1", "a.csv": "/files/2"}
    html = rendered("![plot](</mnt/user-data/outputs/图 1.png>) [data](a.csv) [gone](b.csv)", files.get)
    assert '<img src="/files/1" alt="plot"' in html
    assert re.findall('href="(.*?)"', html) == ["/files/2"]
    assert visible(html) == " data gone (b.csv)"


def test_a_file_that_appears_later_resolves_by_the_end():
    files = {}
    stream = MarkdownStream(files.get)
    stream.feed("![plot](a.png)\n\n")
    assert "<img" not in stream.blocks[0]
    files["a.png"] = "/files/a"
    stream.finish()
    assert stream.blocks == render_markdown("![plot](a.png)", files.get)


def outline(html):
    """Structure and words, without what we draw differently on purpose."""
    html = re.sub(r'<div class="bar">.*?</div>|</?(?:p|div|br)\b[^>]*>', " ", html)
    return re.findall(r"</?\w+|(?<![<\w])\w+", re.sub(r"<(/?\w+)[^>]*>", r" <\1> ", html))


def test_block_structure_agrees_with_markdown_it():
    reference, rng = MarkdownIt("commonmark", {"html": False}), random.Random(1)
    leads = ["", "", "", "- ", "* ", "1. ", "> ", "  ", "   ", "  - ", "> - ", "- > ", "   1. "]
    bodies = ["a", "b *c*", "d", "# e", "---", "***", "===", "~~~"]
    for _ in range(1500):
        lines = [rng.choice(leads) + rng.choice(bodies) if rng.random() < 0.8 else "" for _ in range(5)]
        text = "\n".join(lines) + "\n"
        assert outline(rendered(text)) == outline(reference.render(text)), text
