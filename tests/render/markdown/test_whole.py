import csv
import io
import re

import pytest

from chat_app.render.markdown import whole
from chat_app.render.markdown.whole import extension_of, table_csv, table_html
from tests.render.markdown.helpers import finished


def saved(*rows):
    source = finished("\n".join(("| a | b |", "|---|--:|", *rows))).source_of(1)
    return list(csv.reader(io.StringIO(table_csv(source).decode("utf-8-sig"), newline="")))[1:]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('**潮** said "hi", twice', '潮 said "hi", twice'),
        (r"`a \| b` &amp; [c](https://example.com)", "a | b & c"),
        ("one<br>two", "one\ntwo"),
        (r"$x^2$ for $4", "$x^2$ for $4"),
        ("snake_case 2*3", "snake_case 2*3"),
        ("-1,200.5", "-1,200.5"),
        ("+3%", "+3%"),
    ],
)
def test_a_csv_cell_holds_the_words_that_are_shown(cell, text):
    assert saved(f"| {cell} | 1 |") == [[text, "1"]]


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@A1", "**=A1**", "`=A1`", "&#61;A1", "&#9;=A1", "<br>=A1"])
def test_no_csv_cell_starts_a_formula(cell):
    assert saved(f"| {cell} | a=b |")[0][0].startswith("'")
    assert saved(f"| {cell} | a=b |")[0][1] == "a=b"


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("cell", ["x;=1+1", "x;=1+1;y", 'x;"=1+1', "x; @A1", "x\t=1+1", "x<br>=1+1", "x,=1+1", "-1"])
def test_no_formula_starts_whatever_separator_a_spreadsheet_expects(cell, separator):
    file = table_csv(f"| a | b |\n|-|-|\n| {cell} | 1+A1 |\n| a | {cell} |").decode("utf-8-sig")
    fields = [field.strip() for row in csv.reader(io.StringIO(file, newline=""), delimiter=separator) for field in row]
    assert not [field for field in fields if re.match(r"[=@]|-1,1\+A1", field)]


def test_ragged_rows_get_the_width_of_the_header_and_keep_their_text():
    rows = saved("| 1 |", "| 1 | 2 | 3 |", "| $P(A|B)$ | `ls | wc` |")
    assert rows == [["1", ""], ["1", "2 | 3"], ["$P(A|B)$", "ls | wc"]]


def test_an_enlarged_table_is_inert_and_says_when_it_is_cut(monkeypatch):
    source = "| a | b |\n|---|--:|\n| <script> | [x](javascript:x) |\n| 3 | 4 |"
    html, cut = table_html(source, None)
    assert '<td>&lt;script&gt;</td><td class="right">x <small>(javascript:x)</small></td>' in html
    assert (html.count("<tr>"), cut) == (3, False)
    monkeypatch.setattr(whole, "MOST_SHOWN_CELLS", 2)
    html, cut = table_html(source, None)
    assert (html.count("<tr>"), cut) == (2, True)


def test_a_fence_is_saved_under_the_usual_extension_of_its_language():
    usual = {"Python": "py", "js": "js", "typescript": "ts", "bash": "sh", "c++": "cpp", "rust": "rs", "yml": "yaml"}
    usual |= {"json": "json", "markdown": "md", "csv": "csv", "sql": "sql", "html": "html", "src/main.go": "go"}
    unknown = dict.fromkeys(("", "text", "exe", "../x", "made-up"), "txt")
    assert {label: extension_of(label) for label in usual | unknown} == usual | unknown
