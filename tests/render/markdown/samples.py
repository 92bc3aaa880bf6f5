"""Markdown of every kind, for the checks that each of them must pass."""

import inspect

from chat_app.local.demo import texts

from . import test_safety, test_streaming, test_syntax

DOCUMENTS = [
    texts.ONLY_A_DEMO,
    texts.LEAP_YEARS,
    texts.RECOMMENDATION,
    texts.REPORT,
    "```sh\nls\n```\n\n```\nplain\n```\n\n    indented\n\n- a\n  ```py title=a.py\n  pass\n  ```",
    "| a | b |\n|:-:|--:|\n| $P(A|B)$ | `ls | wc` |\n| short |\n| 1 | 2 | 3<br>4 |\n\n| not a table\n\nTitle\n===",
    "```markdown\n# Use\n```sh\nls\n```\n```\n\nAfter",
    "[Down](#low-tide) [r] ![map](a.png) at six[^1].\n\n## Low tide\n\n[^1]: See *it*.\n\n[r]: https://a.test\n[s]: b",
    "- [ ] open\n- [x] done\n\n3. c\n2. b\n   > quoted **and\n   > bold**\n\n---\n\nA&#13;B &amp; 🌊 &lt;i>",
    "\\begin{align}\na &= \\boxed{b} \\\\\nc &= \\cancel{d}\n\\end{align}\n\n$$\n\\color{red}{x}\n$$\n\n$$ not closed",
    "```mermaid\ngraph LR; Dock-->Ship\n```\n\n```mermaid\ngraph LR; Dock-->\n```",
    "```mermaid\ngraph LR\n" + f"%% {'long ' * 200}\n" * 9 + "```",
    "|a" * 65 + "|\n" + "|-" * 65 + "|\n" + ("|b" * 65 + "|\n") * 6,
    *(test_streaming.long_text(shape, 450 if "line" in shape else 220) for shape in test_streaming.SHAPES),
]


def _parameters(module):
    """The `text` of each case of the module's tests."""
    for _, test in inspect.getmembers(module, inspect.isfunction):
        for mark in getattr(test, "pytestmark", ()):
            names, cases = mark.args
            if names == "text":
                yield from cases
            elif names[0] == "text":
                yield from (case[0] for case in cases)


_CASES = (text for module in (test_safety, test_streaming, test_syntax) for text in _parameters(module))
# Half a surrogate pair cannot be sent.
SNIPPETS = [text.encode(errors="replace").decode() for text in dict.fromkeys(_CASES)]
