"""markdown-it's inline parser, with formulas, footnotes, bare URLs, CJK emphasis and half-written syntax."""

import re

from markdown_it import MarkdownIt
from markdown_it.common.utils import isPunctChar
from markdown_it.rules_inline.state_inline import Delimiter, Scanned, StateInline
from markdown_it.token import Token

from .anchors import FOOTNOTE
from .formulas import formula, tex_source
from .lines import escape
from .links import CITATION
from .tex import ENVIRONMENT

SPECIAL = re.compile(r"[\n\\`*_~\[\]<&$]|!\[|https?://|www\.")
_CJK = re.compile(
    "[\u1100-\u11ff\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff]"
)
_URL = re.compile(r"(?:https?://|www\.)[\w\[][^\s<>\"`\\*\u2018-\u201f\u3000-\u303f\uff00-\uffef]*")
FORMULA = re.compile(
    r"\$\$(?P<block>[^`]+?)\$\$"
    r"|\\\[(?P<bracket>(?:\\[^\[`]|[^`\\])+?)\\\]"
    rf"|(?P<environment>\\begin\{{(?P<name>{ENVIRONMENT})\}}[^`]+?\\end\{{(?P=name)\}})"
    r"|\\\((?P<paren>(?:\\[^(`]|[^`\\])+?)\\\)"
    r"|(?<![A-Za-z0-9$])\$(?P<dollar>(?![\s$])(?:\\.|[^$`\\\n])+)(?<!\s)\$(?![A-Za-z0-9{])"
)
_PRICE = re.compile(r"[\d.,]+[kKmM]?(?:\*\*|[^\\^_=]*(?:\s[A-Za-z]{2}|[^\x00-\x7f]))")
_MATHEMATICAL = re.compile(r"[\\^_=+<>]|^\s.*\s$")
_OPEN_FORMULA = re.compile(r"(?:\$\$|\\\(|\\\[(?=\s|\\)|\$(?=\\|[A-Za-z][_^]))([^`$]*)\$?\Z")
_OPEN_LINK = re.compile(
    r"(?:!|(?<![A-Za-z0-9\]]))\[([^\[\]\n]{0,300})(?:\](?:\((?:[^()\n]|\([^()\n]*\)?)*|\[[^\]\n]*)?)?\Z"
)
_CALL = re.compile(r"(?<=[A-Za-z0-9\]])\[[^\[\]]*\]\([^()/.:#]*\)")
_FOOTNOTE = re.compile(FOOTNOTE)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_TICKS = re.compile("`+")


class State(StateInline):
    growing = False  # More text may follow, so syntax that is open at the end is taken as meant.
    in_cell = False
    unclosed = False  # Set when later text could change the meaning of this text.

    def scanDelims(self, start: int, canSplitWord: bool) -> Scanned:
        """CommonMark wants a space outside `**` where punctuation is inside. CJK text has no spaces."""
        scanned = super().scanDelims(start, canSplitWord)
        end = start + scanned.length
        before, after = self.src[start - 1 : start] or " ", self.src[end : end + 1] or " "
        if not (_CJK.match(before) or _CJK.match(after)):
            return scanned
        if canSplitWord:
            return Scanned(not after.isspace(), not before.isspace(), scanned.length)
        can_open = scanned.can_open or (isPunctChar(after) and not isPunctChar(before))
        return Scanned(can_open and not scanned.can_close, scanned.can_close, scanned.length)


def _push_html(state: StateInline, html: str, end: int, silent: bool) -> bool:
    if not silent:
        token = state.push("html", "", 0)
        token.content, token.markup = html, state.src[state.pos : end]
    state.pos = end
    return True


def _text(state: StateInline, silent: bool) -> bool:
    special = SPECIAL.search(state.src, state.pos, state.posMax)
    end = special.start() if special else state.posMax
    if end == state.pos:
        return False
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True


def _bare_url(state: StateInline, silent: bool) -> bool:
    match = None if silent or state.linkLevel else _URL.match(state.src, state.pos, state.posMax)
    before = state.src[state.pos - 1 : state.pos]
    if not match or (before.isascii() and before.isalnum()):
        return False
    url = match[0]
    surplus = {")": url.count(")") - url.count("("), "]": url.count("]") - url.count("[")}
    while url[-1] in ".,:;!?_~'" or surplus.get(url[-1], 0) > 0:
        surplus[url[-1]] = surplus.get(url[-1], 0) - 1
        url = url[:-1]
    href = state.md.normalizeLink(url if url.startswith("http") else f"https://{url}")
    state.push("link_open", "a", 1).attrs = {"href": href}
    state.push("text", "", 0).content = url
    state.push("link_close", "a", -1)
    state.pos += len(url)
    return True


def _formula(state: StateInline, silent: bool) -> bool:
    match = FORMULA.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    kind = match.lastgroup or ""
    tex = match[kind]
    if (kind == "dollar" and _PRICE.match(tex)) or (kind == "bracket" and not _MATHEMATICAL.search(tex)):
        return False
    is_display = kind not in ("paren", "dollar")
    return _push_html(state, "" if silent else formula(tex.strip(), is_display), match.end(), silent)


def _call(state: StateInline, silent: bool) -> bool:
    """`handlers[name](event)` is no link."""
    if silent or not _CALL.match(state.src, state.pos, state.posMax):
        return False
    state.pending += "["
    state.pos += 1
    return True


def _footnote(state: StateInline, silent: bool) -> bool:
    match = None if silent else _FOOTNOTE.match(state.src, state.pos, state.posMax)
    if match:
        token = state.push("footnote", "", 0)
        token.content, token.info = match[0], match[1]
        state.pos = match.end()
    return bool(match)


def _cell_break(state: StateInline, silent: bool) -> bool:
    """The only way to break a line in a table, so the only HTML that is obeyed."""
    match = _BREAK.match(state.src, state.pos, state.posMax) if isinstance(state, State) and state.in_cell else None
    return bool(match) and _push_html(state, "<br>", match.end(), silent)


def _half_written(state: StateInline, silent: bool) -> bool:
    if silent or not (isinstance(state, State) and state.growing) or state.posMax < len(state.src):
        return False
    source, start = state.src, state.pos
    if ticks := _TICKS.match(source, start):
        if re.compile(f"(?<!`){ticks[0]}(?!`)").search(source, ticks.end()):
            return False
        code = source[ticks.end() :].rstrip("`")
        _push_html(state, f"<code>{escape(code)}</code>" if code else "", len(source), silent)
    elif match := _OPEN_FORMULA.match(source, start):
        _push_html(state, tex_source(match[1]), len(source), silent)
    elif match := _OPEN_LINK.match(source, start):
        is_mark = match[1].startswith("^") or CITATION.startswith(match[1][: len(CITATION)].lower())
        if source[start] == "[" and not is_mark:
            state.pos, state.posMax = match.span(1)
            state.linkLevel += 1
            state.md.inline.tokenize(state)
            state.linkLevel -= 1
        state.pos = state.posMax = len(source)
    else:
        state.unclosed |= source[start] == "$" and "$" not in source[start + 1 :] and len(source) - start < 80
        return False
    state.unclosed = True
    return True


def _close_emphasis(state: StateInline) -> None:
    if not (isinstance(state, State) and state.growing):
        return
    openers, enclosed_until = [], -1
    for index, delimiter in enumerate(state.delimiters):
        enclosed_until = max(enclosed_until, delimiter.end)
        if delimiter.open and index > enclosed_until:
            openers.append(delimiter)
    for opener in reversed(openers):
        is_single = opener.length == 1
        following = state.tokens[opener.token + 1].content[:1] if opener.token + 1 < len(state.tokens) else ""
        if is_single and (opener.close or not following.isalnum()):  # As in 2*3 and *.py
            continue
        state.unclosed = True
        state.push("text", "", 0)
        opener.end = len(state.delimiters)
        state.delimiters.append(Delimiter(opener.marker, opener.length, len(state.tokens) - 1, -1, False, True))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return True  # Targets are judged when the link is written, so that a refused one keeps its label.


PARSER = _Parser("commonmark", {"html": False}).enable("strikethrough").disable("html_inline")
PARSER.inline.ruler.at("text", _text)
PARSER.inline.ruler.before("escape", "formula", _formula)
PARSER.inline.ruler.before("escape", "half_written", _half_written)
PARSER.inline.ruler.before("link", "call", _call)
PARSER.inline.ruler.after("link", "footnote", _footnote)
PARSER.inline.ruler.push("bare_url", _bare_url)
PARSER.inline.ruler.push("cell_break", _cell_break)
PARSER.inline.ruler2.after("balance_pairs", "close_emphasis", _close_emphasis)


def parse(text: str, references: dict[str, dict[str, str]], growing: bool, in_cell: bool) -> tuple[list[Token], bool]:
    """The tokens, and whether any syntax is still open at the end."""
    state = State(text, PARSER, {"references": references}, [])
    state.growing, state.in_cell = growing, in_cell
    PARSER.inline.tokenize(state)
    for rule in PARSER.inline.ruler2.getRules(""):
        rule(state)
    return state.tokens, state.unclosed
