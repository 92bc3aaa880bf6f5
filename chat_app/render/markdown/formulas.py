"""TeX to sanitized MathML."""

import re
from functools import lru_cache
from xml.etree.ElementTree import tostring

import nh3

from .lines import BLOCK_SIZE, escape

MOST_GROUPS = 250
LONG_INLINE = 50
_TAGS = """
    math mrow mi mn mo mtext mspace ms mfrac msqrt mroot mstyle mpadded mphantom menclose
    msub msup msubsup munder mover munderover mmultiscripts mprescripts none mtable mtr mtd
"""
_ATTRIBUTES = """
    display displaystyle scriptlevel mathvariant stretchy fence separator form accent accentunder largeop
    movablelimits lspace rspace minsize maxsize linethickness width columnalign columnspan rowspan notation
"""
_MACRO = re.compile(r"\\(?:(?:re)?new(?:command|environment)|[egx]?def|let|DeclareMathOperator)(?![a-zA-Z])")
_CHARACTER = re.compile(r"&amp;(#x[0-9A-Fa-f]+;)")
_ALIGNED = re.compile(r"(\\(?:begin|end))\{aligned\}")
_HUGE_LENGTH = re.compile(r"-[1-9]|\d{2,}(?:\.\d*)?(?:em|in|cm)|(?<![.\d])\d{3}")


def _keep_on_page(_tag: str, name: str, value: str) -> str | None:
    return None if _HUGE_LENGTH.match(value) or (name, value) == ("display", "inline") else value


_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()), attributes={"*": set(_ATTRIBUTES.split())}, attribute_filter=_keep_on_page
)


def tex_source(tex: str) -> str:
    return f'<code class="tex">{escape(tex)}</code>'


@lru_cache(512)
def formula(tex: str, display: bool) -> str:
    """MathML, or the source where it is invalid, too long, or defines macros (which can expand without bound)."""
    from latex2mathml.converter import convert_to_element  # Reads a large symbol table on import.

    if len(tex) > BLOCK_SIZE or _MACRO.search(tex):
        return tex_source(tex)
    try:
        tree = convert_to_element(_ALIGNED.sub(r"\1{align*}", tex), display="block" if display else "inline")
        mathml = _CLEANER.clean(_CHARACTER.sub(r"&\1", tostring(tree, encoding="unicode")))
    except Exception:  # Its errors share no base class, and bad input also raises built-in ones.
        return tex_source(tex)
    if mathml.count("<mrow>") > MOST_GROUPS:
        return tex_source(tex)
    may_overflow = display or len(tex) > LONG_INLINE
    return f'<span class="formula" tabindex="0">{mathml}</span>' if may_overflow else mathml
