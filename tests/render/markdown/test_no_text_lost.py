"""Every word of a source is in what is rendered, whatever syntax stands around it."""

import csv
import io
import random
import re

import pytest

from chat_app.render.markdown.whole import table_csv, table_html

from .helpers import finished, visible

# Each {} becomes a word of its own.
INLINE = [
    *["{}", " {} ", " "] * 6,
    *'*_`[]()<>!|$\\#%&^:"',
    *("**", "~~", "$$", r"\(", r"\)", r"\[", r"\]", "<br>", "<!--", "-->", "港", "[^{}]", "[{}]", "`{}|{}`"),
    *("${}|{}$", "[{}]({})", '[{}](https://a.test "{}")', '![{}]({} "{}")', "[citation:{} ${}$](https://a.test)"),
]
STARTS = [
    *["", "\n"] * 4,
    *("# ", "- ", "  - ", "1. ", "> ", "    ", "- [x] ", "---", "===", "```", "```{} ", "~~~", "```md\n", "$$", r"\["),
    *("| ", "|-|-|\n", "{}|{}\n-|-\n", "|{}|\n|-|\n", "[{}]: ", '\n[{}]: https://a.test/{} "{}"\n', "[^{}]: "),
    *(r"\begin{align}", r"\end{align}"),
]
WORD = re.compile(r"Q[a-j]+Z")


def worded(template):
    """Words of letters only, so that a formula shows them as they are."""
    numbers = iter(range(10**9))
    return re.sub(
        r"\{\}", lambda _: f"Q{str(next(numbers)).translate(str.maketrans('0123456789', 'abcdefghij'))}Z", template
    )


def line(rng):
    return "".join(rng.choices(INLINE, k=rng.choice([0, 2, 5, 9])))


def missing(text, shown):
    return [word for word in WORD.findall(text) if word not in shown]


def readable(html):
    """The text, with what the browser says on hover, and each address that a link leads to."""
    return visible(html) + " ".join(re.findall(r' (?:title|alt|href)="(.*?)"', html, re.DOTALL))


@pytest.mark.parametrize("seed", range(4))
def test_every_word_of_a_text_is_shown(seed):
    rng = random.Random(seed)
    for _ in range(600):
        text = worded("\n".join(rng.choice(STARTS) + line(rng) for _ in range(4)))
        assert not missing(text, readable("".join(finished(text).blocks))), text


def test_every_word_of_a_very_long_line_is_shown():
    rng = random.Random(0)
    for start in STARTS:
        words = "".join(rng.choices(["{} ", "{} | ", "**{}** ", "{}. "], k=1200))
        text = worded(f"{start}{words}\n{words}")
        assert not missing(text, visible("".join(finished(text).blocks))), start


def test_every_word_of_a_table_is_saved_and_enlarged():
    rng, atoms = random.Random(0), [each for each in INLINE if "](" not in each and each != "]"] + ["|"] * 8
    for _ in range(500):
        text = worded("| {} | {} |\n|-|-|\n| " + "".join(rng.choices(atoms, k=14)))
        source = finished(text).source_of(1)
        rows = list(csv.reader(io.StringIO(table_csv(source).decode("utf-8-sig"), newline="")))
        assert [len(row) for row in rows] == [2, 2], text
        assert not missing(text, str(rows)) + missing(text, visible(table_html(source, None)[0])), text
