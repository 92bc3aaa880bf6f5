"""A whole table or fence, from its source, as a file or for the full screen."""

import csv
import io
import re
from functools import cache

from pygments.lexers import get_all_lexers

from .inline import Inline, plain_text
from .links import ResolveFile
from .table import alignments, row_html, split_row

MOST_SHOWN_CELLS = 20_000
# A spreadsheet that expects another separator ignores our quotes, and starts a cell at each of its own.
# A signed number is left as one.
_FORMULA = re.compile(r"""(?:\A|(?<=[;\t\r\n]))(?![-+][$€£¥]?[0-9][0-9.,]*%?\Z)(?=[\s"]*+[-=+@－＝＋＠])""")
_PLAIN_PATTERN = re.compile(r"\*\.(\w+)")
# Where Pygments has no extension, or lists a rare one first.
_EXTENSIONS = {
    **{name: name for name in ("csv", "tsv", "svg", "env", "jsonc", "r", "dockerfile")},
    **dict.fromkeys(("postgresql", "postgres", "mysql", "sqlite", "plsql"), "sql"),
    **{"console": "sh", "docker": "dockerfile", "make": "mk", "makefile": "mk", "mermaid": "mmd"},
}


def table_csv(source: str) -> bytes:
    """With a byte order mark, without which Excel does not read it as UTF-8."""
    file = io.StringIO()
    aligned, rows = _table(source)
    texts = ([_FORMULA.sub("'", plain_text(cell)) for cell in row] + [""] * (len(aligned) - len(row)) for row in rows)
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(texts)
    return file.getvalue().encode("utf-8-sig")


def table_html(source: str, resolve_file: ResolveFile | None) -> tuple[str, bool]:
    """In one piece, so that its header can stay in view, and whether rows had to be left out."""
    inline, (aligned, (header, *body)) = Inline(resolve_file), _table(source)

    def row(tag: str, cells: list[str]) -> str:
        return row_html(tag, [inline.whole(cell, True).html for cell in cells], aligned)

    shown = body[: MOST_SHOWN_CELLS // len(aligned)]
    rows = "".join(row("td", cells) for cells in shown)
    return f"<table><thead>{row('th', header)}</thead><tbody>{rows}</tbody></table>", len(shown) < len(body)


def extension_of(label: str) -> str:
    """For a fence's label, which names a language or a file. A model wrote it, so only known extensions are used."""
    return _known_extensions().get(label.lower().rpartition(".")[2], "txt")


def _table(source: str) -> tuple[tuple[str, ...], list[list[str]]]:
    """The columns' alignments, and the cells of the header and of each row."""
    header, *rest = source.split("\n")
    aligned = (alignments(header, rest[0]) if any(rest[:1]) else None) or ("",)
    return aligned, [split_row(row, len(aligned)) for row in (header, *rest[1:])]


@cache
def _known_extensions() -> dict[str, str]:
    by_extension, by_name = {}, {}
    for _, names, patterns, _ in get_all_lexers(plugins=False):
        extensions = [match[1].lower() for match in map(_PLAIN_PATTERN.fullmatch, patterns) if match]
        by_extension |= {each: each for each in extensions}
        by_name |= dict.fromkeys(names, extensions[0]) if extensions else {}
    return by_extension | by_name | _EXTENSIONS
