"""Chromium knows only MathML Core. tests/browser/test_markdown.py sees that it draws what is asked for here."""

import re

import pytest

from .helpers import rendered, visible


def shown(tex):
    html = rendered(f"$$\n{tex}\n$$")
    assert "<math" in html
    return html


def lines(html):
    return [visible(f"<{row}") for row in html.split("<mtr")[1:]]


@pytest.mark.parametrize("name", ["align*", "aligned", "split", "flalign*", "eqnarray", "cases", "dcases", "matrix"])
@pytest.mark.parametrize("form", ["{}", "So\n{}\nholds", "$${}$$", "- a\n  {}"])
def test_an_environment_is_a_formula_with_or_without_dollars(name, form):
    html = rendered(form.format(f"\\begin{{{name}}}\n  a &= b \\\\[4pt]\n  - c &= d \\label{{x}}\n  \\end{{{name}}}"))
    assert html.count("<math") == 1
    assert lines(html.partition("</mtable>")[0]) == ["a=b", "−c=d"]
    assert not re.search(r"\\|&amp;|<ul.*<ul", html)


@pytest.mark.parametrize("tex", [r"a \\ b", r"a & \\ b", r"\begin{gather} a \\ b \end{gather}"])
def test_each_line_of_a_formula_gets_a_row(tex):
    assert lines(shown(tex)) == ["a", "b"]


def test_rules_stand_where_they_were_written():
    html = shown(r"\begin{array}{|lc:r|} \hline a & b & c \\ d & e & f \\ \hdashline g & h & i \\ \hline \end{array}")
    assert lines(html) == ["abc", "def", "ghi"]
    assert re.findall("<mtr(.*?)>", html) == [' data-above="solid"', "", ' data-above="dashed" data-below="solid"']
    assert re.findall('<mtd columnalign="\\w+"(.*?)>', html) == 3 * [
        ' data-left="solid"',
        "",
        ' data-left="dashed" data-right="solid"',
    ]


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"50% + 5\% + \text{6\%}", "50%+5%+6%"),
        (r"\mathbb{1RN} \boldsymbol{\theta} \mathbf{12} \mathcal{AB} \mathfrak{CA}", "𝟙ℝℕ𝜽𝟏𝟐𝒜ℬℭ𝔄"),
        (r"\colorbox{yellow}{$x^2$}", "x2"),
        (r"\cancelto{0}{x}", "x0"),
        (r"\text{if $x>0$}", "if\xa0x>0"),
        (r"\begin{matrix} \color{red} a & b \\ \color{blue}{c} & d \end{matrix}", "abcd"),
        (r"\begin{align} a \tag{7} \end{align}", "a(7)"),
    ],
)
def test_a_formula_shows_its_symbols_and_no_others(tex, text):
    assert visible(shown(tex)) == text


def test_an_environment_within_a_line_is_a_formula():
    assert lines(rendered(r"So \begin{pmatrix} a \\ b \end{pmatrix}")) == ["a", "b)"]


@pytest.mark.parametrize("form", ["So $$x =\n{}$$", "So \\[x =\n{}\n\\]"])
def test_an_environment_may_continue_a_formula_that_began_within_a_line(form):
    assert visible(rendered(form.format("\\begin{matrix}\na\n\\end{matrix}"))) == "So x=a"
