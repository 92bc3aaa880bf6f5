"""Chromium draws only MathML Core, which has no rules, strikes or fonts. These restate them for it and markdown.css."""

import re
import unicodedata
from functools import cache
from html import unescape
from xml.etree.ElementTree import Element

from .tex import RULE

_BAR = "\u2015"
_LINES = {"mover": "top", "munder": "bottom"}
_CHARACTER = re.compile(r"&#x[0-9A-Fa-f]+;")
_ESCAPED = re.compile(r"\\([%&_#$])")
_COLOR = re.compile(r"#[0-9a-fA-F]{3,6}|[a-zA-Z]+")
_COLUMN = re.compile(r"([|:]*)[lcr]([|:]*$)?")
_LETTER_NAME = re.compile(
    r"(?:MATHEMATICAL )?((?:(?:SANS-SERIF|BOLD|ITALIC|SCRIPT|FRAKTUR|DOUBLE-STRUCK|MONOSPACE) )+)"
)


def restate(math: Element) -> None:
    for table in list(math.iter("mtable")):
        _draw_rules(table)
    for element in list(math.iter()):
        element.text = element.text and _CHARACTER.sub(lambda match: unescape(match[0]), element.text)
        if element.tag == "mtext":
            element.text = _ESCAPED.sub(r"\1", element.text or "")
        _draw_line(element)
        _set_font(element)
        element.attrib.pop("style", None)  # `\style` takes any CSS
        if _COLOR.fullmatch(color := element.get("mathcolor", "")):
            element.set("style", f"--ink:{color}")


def _draw_rules(table: Element) -> None:
    columns, rows = "", list(table)
    for row in rows:
        for mark in [each for each in row[0] if (each.text or "").startswith(RULE)]:
            row[0].remove(mark)
            rule = (mark.text or "").removeprefix(RULE)
            if not rule.startswith("-"):
                columns = rule
            else:
                row.set("data-above", "dashed" if "dash" in rule else "solid")
    if len(rows) > 1 and len(rows[-1]) == 1 and not len(rows[-1][0]):
        table.remove(last := rows.pop())
        if rule := last.get("data-above"):
            rows[-1].set("data-below", rule)
    for row in rows:
        for cell, sides in zip(row, _COLUMN.findall(columns), strict=False):
            for name, rule in zip(("data-left", "data-right"), sides, strict=True):
                if rule:
                    cell.set(name, "dashed" if ":" in rule else "solid")


def _draw_line(element: Element) -> None:
    """The bar of an overline or underline would not stretch."""
    if element.tag in _LINES and len(element) == 2 and unescape(element[1].text or "") == _BAR:
        element.remove(element[1])
        element.tag, element.attrib = "menclose", {"notation": _LINES[element.tag]}


def _set_font(element: Element) -> None:
    """Unicode has letters for each font. Text stays in plain ones, so that it can be read out."""
    if element.tag != "mtext" and element.text and (variant := element.get("mathvariant", "normal")) != "normal":
        letters = _alphabets().get(frozenset(variant.upper().split("-")), {})
        element.text = "".join(letters.get(each, each) for each in element.text)
        del element.attrib["mathvariant"]


@cache
def _alphabets() -> dict[frozenset[str], dict[str, str]]:
    """By the words of a font's name. A few letters were encoded earlier, among the letterlike symbols."""
    alphabets: dict[frozenset[str], dict[str, str]] = {}
    for letter in map(chr, (*range(0x1D400, 0x1D800), *range(0x2100, 0x2140))):
        if match := _LETTER_NAME.match(unicodedata.name(letter, "").replace("BLACK-LETTER", "FRAKTUR")):
            plain = unicodedata.normalize("NFKC", letter)
            alphabets.setdefault(frozenset(re.findall(r"\w+", match[1])), {}).setdefault(plain, letter)
    return alphabets
