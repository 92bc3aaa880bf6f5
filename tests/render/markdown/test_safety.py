import random
import re
from html.parser import HTMLParser

import pytest

from chat_app.render.markdown import highlight, render_markdown

from .helpers import frames, rendered, visible

TAGS = """p h1 h2 h3 h4 h5 h6 ul ol li blockquote hr br wbr em strong s sup code pre i a span small div button input
    table colgroup col thead tbody tr th td"""
ATTRIBUTES = "class href title target rel start type disabled checked tabindex display width data-block data-anchor"
ATTRIBUTES += " value colspan"
HOSTILE = [
    "<style>main{display:none}</style>",
    "<iframe srcdoc=\"<script>top.document.title='x'</script>\"></iframe>",
    "<img src=http://127.0.0.1:9/p.png onerror=alert(1)>",
    "[a](javascript:alert(1))",
    "[a](JaVa&#x53;cript:alert(1))",
    "<javascript:alert(1)>",
    "[a](data:text/html,x) [b](//a.test) ![c](data:image/svg+xml,x)",
    "[a][r]\n\n[r]: vbscript:x",
    '[a](https://a.test "\\" onclick=\\"x")',
    '[citation:" onclick="x<b>](https://a.test/"x)',
    '![" onload="x](https://a"b.test/x)',
    "[![a](https://a.test/i.png) <https://c.test>](https://b.test)",
    '```"><script>\n</code><script>\n```',
    r"$\text{<img src=x onerror=alert(1)>}$",
    r"$\href{javascript:alert(1)}{x} \style{position:fixed}{y} \color{red;}{z}$",
    r"$\color{red;position:fixed}{y} \color{red}{z} \text{&#x3C;b&#x3E;}$",
    '# a" onclick="x\n[a](#a"onclick="x) [^"><b>]\n\n[^"><b>]: <b>',
    '```js "><script>\n```',
    "a\0" + "0\0 [b] \ud800",
]


class Checker(HTMLParser):
    def __init__(self):
        super().__init__()
        self.stack, self.roots = [], 0

    def handle_starttag(self, tag, attrs):
        assert tag in TAGS.split() or ("math" in [*self.stack, tag] and tag.startswith("m"))
        assert not (tag == "a" and tag in self.stack)
        for name, value in attrs:
            assert name in ATTRIBUTES.split() or (name == "style" and re.fullmatch(r"--ink:#?\w+", value))
            assert name != "href" or re.match("https?://|mailto:|#[\\w-]+$", value)
        self.roots += not self.stack
        if tag not in ("br", "hr", "input", "col", "wbr"):
            self.stack.append(tag)

    def handle_endtag(self, tag):
        assert self.stack.pop() == tag


def assert_inert(html):
    checker = Checker()
    checker.feed(html.encode().decode())
    assert not checker.stack
    return checker.roots


@pytest.mark.parametrize("text", HOSTILE)
def test_hostile_text_is_inert_in_every_frame(text):
    for html in (*frames(text), *frames(f"| h |\n|-|\n| {text}"), *highlight(text, "html")):
        assert_inert(html)
    assert {assert_inert(block) for block in render_markdown(text)} == {1}


def test_any_soup_of_syntax_gives_well_formed_html():
    rng = random.Random(2)
    atoms = [*"*_`[]()<>!|\\#-~ \n\n\ta港", "**", "~~", "```", "- ", "> ", "1. ", "](https://a.test)", "|-|\n", "www."]
    for _ in range(300):
        text = "".join(rng.choices(atoms, k=30))
        for html in frames(text, 3):
            assert_inert(html)
        assert all(assert_inert(block) == 1 for block in render_markdown(text))


@pytest.mark.parametrize("text", ["![map](URL)", "![map][r]\n\n[r]: URL"])
def test_a_remote_image_is_a_link_that_names_its_host(text):
    html = rendered(text.replace("URL", "http://trusted.test@127.0.0.1:9/p.png?q=canary"), lambda path: "/files/x")
    assert "<img" not in html
    assert visible(html) == "map 127.0.0.1:9"
    assert 'target="_blank"' in html


@pytest.mark.parametrize(
    "text", [">" * 4000, "[" * 5000, "a" + "*" * 5000, "- " * 900 + "a", "![" * 400 + "](x)" * 200]
)
def test_pathological_text_falls_back_to_plain(text):
    html = rendered(text)
    assert visible(html) == text
    assert set(re.findall(r"<(\w+)", html)) == {"p"}


@pytest.mark.parametrize(
    "tex", ["x+" * 5000, "{" * 900 + "x" + "}" * 900, r"\def\a{\a\a}\a", r"\newcommand{\a}{\a\a}\a"]
)
def test_a_huge_or_expanding_formula_shows_its_source(tex):
    html = rendered(f"$$\n{tex}\n$$")
    assert "<math" not in html
    assert visible(html) == tex
