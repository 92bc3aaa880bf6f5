"""TeX to sanitized MathML."""

import re
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

import nh3

from .lines import BLOCK_SIZE, escape
from .mathml import restate
from .tex import prepared

MOST_GROUPS = 250
LONG_INLINE = 50
_TAGS = """
    math mrow mi mn mo mtext mspace ms mfrac msqrt mroot mstyle mpadded mphantom menclose
    msub msup msubsup munder mover munderover mmultiscripts mprescripts none mtable mtr mtd
"""
_ATTRIBUTES = """
    display displaystyle scriptlevel mathvariant stretchy fence separator form accent accentunder largeop
    movablelimits lspace rspace minsize maxsize linethickness width columnalign columnspan rowspan notation
    style data-above data-below data-left data-right
"""
_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|[egx]?def|let|DeclareMathOperator)(?![a-zA-Z])")
# A signed length means a change of size to the converter, and the size itself to a browser.
_UNFIT_LENGTH = re.compile(r"[-+][\d.]|\d{2,}(?:\.\d*)?(?:em|in|cm)|(?<![.\d])\d{3}")


def _keep_on_page(_tag: str, name: str, value: str) -> str | None:
    return None if _UNFIT_LENGTH.match(value) or (name, value) == ("display", "inline") else value


_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()), attributes={"*": set(_ATTRIBUTES.split())}, attribute_filter=_keep_on_page
)


def tex_source(tex: str) -> str:
    return f'<code class="tex">{escape(tex)}</code>'


@lru_cache(512)
def formula(tex: str, display: bool) -> str:
    """MathML, or the source where it is invalid, too long, or defines macros (which can expand without bound)."""
    if len(tex) > BLOCK_SIZE or _MACRO.search(tex):
        return tex_source(tex)
    try:
        tree = _convert(prepared(tex), display)
        restate(tree)
        mathml = _CLEANER.clean(tostring(tree, encoding="unicode"))
    except Exception:  # Its errors share no base class, and bad input also raises built-in ones.
        return tex_source(tex)
    if mathml.count("<mrow>") > MOST_GROUPS:
        return tex_source(tex)
    may_overflow = display or len(tex) > LONG_INLINE
    return f'<span class="formula" tabindex="0">{mathml}</span>' if may_overflow else mathml


def _convert(tex: str, display: bool) -> Element:
    """Chromium breaks no line outside a table, so a formula of several lines is made one."""
    from latex2mathml.converter import convert_to_element  # Reads a large symbol table on import.

    for lines in (tex, rf"\begin{{align*}}{tex}\end{{align*}}" if "&" in tex else rf"\displaylines{{{tex}}}"):
        tree = convert_to_element(lines, display="block" if display else "inline")
        if tree.find(".//*[@linebreak='newline']") is None:
            return tree
    raise ValueError("a line break that cannot be drawn")
