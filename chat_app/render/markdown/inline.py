"""The text of one paragraph, heading or cell as HTML. Every tag is written here; all source text is escaped."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from markdown_it.common.utils import normalizeReference, unescapeAll
from markdown_it.token import Token

from . import anchors, links
from .inline_rules import PARSER, SPECIAL, parse
from .lines import escape

MOST_MARKERS = 480
_SETTLE_AFTER = 80
_MARKER = re.compile(r"[*_~]{1,8}|[`\[<$&]")
_DEEP_BRACKETS = re.compile(r"(?:\[[^\[\]]*+){7}")
_LABEL = re.compile(r"\[([^\[\]]+)\]")
_CUTS = [re.compile(pattern) for pattern in (r"\n", r"[.!?] |[。！？]", r"[ ，、；]")]


@dataclass(slots=True)
class Rendered:
    html: str = ""
    citations: list[links.Source] = field(default_factory=list)
    has_brackets: bool = False  # A definition further down may make them a link.
    labels: list[str] = field(default_factory=list)  # what those brackets hold
    has_missing_target: bool = False  # a file, a heading or a footnote
    unclosed: bool = False


class Inline:
    def __init__(self, resolve_file: links.ResolveFile | None) -> None:
        self.references: dict[str, dict[str, str]] = {}
        self._anchors: dict[str, int] = {}  # how often each name was repeated
        self._resolve_file = resolve_file
        self._recent: dict[tuple[str, bool], Rendered] = {}
        self._settled_text = self._settled_html = ""
        self._settle_at = _SETTLE_AFTER

    def define(self, label: str, target: str, title: str) -> None:
        reference = {"href": PARSER.normalizeLink(unescapeAll(target)), "title": unescapeAll(title)}
        self.references.setdefault(normalizeReference(label), reference)
        self.forget()

    def add_anchor(self, name: str) -> str:
        """Returns the name, with a number if it was taken."""
        repeats = self._anchors.get(name, -1) + 1
        self._anchors[name] = repeats
        name += str(repeats or "")
        self._anchors.setdefault(name, 0)
        self.forget()
        return name

    def forget(self) -> None:
        self._recent.clear()

    def whole(self, text: str, in_cell: bool) -> Rendered:
        """Remembered, because each look at a half-written line closes the text before it again."""
        if (text, in_cell) not in self._recent:
            if len(self._recent) > 100:
                self.forget()
            self._recent[text, in_cell] = self._render(text, in_cell=in_cell)
        return self._recent[text, in_cell]

    def growing(self, text: str, in_cell: bool = False) -> str:
        """Text that is still being written. Only what follows its last settled word is parsed again."""
        if not text.startswith(self._settled_text):
            self._settled_text = self._settled_html = ""
            self._settle_at = _SETTLE_AFTER
        rest = text[len(self._settled_text) :].rstrip("*_~\\ \n")
        if len(rest) > self._settle_at:
            self._settle_at = len(rest) + _SETTLE_AFTER
            cut = max(rest.rfind(" "), rest.rfind("。", 0, -1), rest.rfind("，", 0, -1)) + 1
            head = self._render(rest[:cut], growing=True, in_cell=in_cell)
            if cut and not head.unclosed:
                self._settled_text += rest[:cut]
                self._settled_html += head.html
                self._settle_at, rest = _SETTLE_AFTER, rest[cut:]
        return self._settled_html + self._render(rest, growing=True, in_cell=in_cell).html

    def best_cut(self, text: str) -> int:
        """Where to end one piece of a long paragraph: at a line break, or late at a pause. Outside any markup."""
        for pattern, start in zip(_CUTS, (0, len(text) // 2, len(text) // 2), strict=True):
            ends = [match.end() for match in pattern.finditer(text, start, len(text) - 1)]
            for end in ends[:-5:-1]:
                if not self._render(text[:end], growing=True).unclosed:
                    return end
        return text.rfind(" ", len(text) // 2, -1) + 1 or len(text) - 1

    def _render(self, text: str, growing: bool = False, in_cell: bool = False) -> Rendered:
        if not SPECIAL.search(text):
            return Rendered(escape(text))
        if _is_too_intricate(text):
            return Rendered(escape(text).replace("\n", "<br>"))
        tokens, unclosed = parse(text, self.references, growing, in_cell)
        result = Rendered(unclosed=unclosed)
        result.html = self._write(tokens, result, within_link=False)
        return result

    def _write(self, tokens: list[Token], result: Rendered, within_link: bool) -> str:
        parts, index = [], 0
        while index < len(tokens):
            token = tokens[index]
            match token.type:
                case "text" | "text_special":
                    result.has_brackets |= "]" in token.content
                    result.labels += _LABEL.findall(token.content)
                    parts.append(escape(token.content))
                case "footnote":
                    parts.append(self._footnote(token, result, within_link))
                case "html":
                    parts.append(token.content)
                case "code_inline":
                    parts.append(f"<code>{escape(token.content)}</code>")
                case "softbreak" | "hardbreak":
                    parts.append("<br>")
                case "image":
                    parts.append(self._image(token, result, within_link))
                case "link_open":
                    end = _link_end(tokens, index)
                    parts.append(self._link(token, tokens[index + 1 : end], result, within_link))
                    index = end
                case _:
                    parts.append(f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>")
            index += 1
        return "".join(parts)

    def _link(self, token: Token, label: list[Token], result: Rendered, within_link: bool) -> str:
        target = str(token.attrs["href"])
        if not within_link and (source := links.citation(_plain(label), target)):
            result.citations.append(source)
            return links.badge(source)
        html, title = self._write(label, result, within_link=True), str(token.attrs.get("title", ""))
        html = html if html.strip() else escape(unquote(target))
        if within_link:
            return html
        if target.startswith("#"):
            name = anchors.heading_name(target)
            return anchors.link_to(name, html) if self._has_anchor(name, result) else html
        if url := target if links.is_external(target) else self._file_url(target, result):
            return f"{links.anchor(url, title=title)}{html}</a>"
        return html + links.refused_target(target, title, _plain(label))

    def _footnote(self, token: Token, result: Rendered, within_link: bool) -> str:
        """With no footnote of that name, `[^a-z]` is more likely a regular expression."""
        is_known = self._has_anchor(anchors.footnote_name(token.info), result)
        if is_known or token.info.isdecimal():
            return anchors.footnote_mark(token.info, is_known and not within_link)
        return escape(token.content)

    def _has_anchor(self, name: str, result: Rendered) -> bool:
        result.has_missing_target |= name not in self._anchors
        return name in self._anchors

    def _image(self, token: Token, result: Rendered, within_link: bool) -> str:
        target, alt = str(token.attrs["src"]), _plain(token.children or [])
        url = self._file_url(target, result)
        title = str(token.attrs.get("title", ""))
        return links.local_image(url, alt, title) if url else links.image_placeholder(target, alt, title, within_link)

    def _file_url(self, target: str, result: Rendered) -> str | None:
        path = links.file_path(target)
        if path is None or self._resolve_file is None:
            return None
        url = self._resolve_file(path)
        result.has_missing_target |= url is None
        return url


def plain_text(source: str) -> str:
    """The words that a heading or a table's cell shows. A formula stays as it was written."""
    if not SPECIAL.search(source) or _is_too_intricate(source):
        return source
    return _plain(parse(source, {}, False, True)[0])


def _is_too_intricate(text: str) -> bool:
    crowded = len(text) > MOST_MARKERS and len(_MARKER.findall(text)) > MOST_MARKERS
    return crowded or bool(_DEEP_BRACKETS.search(text))


def _link_end(tokens: list[Token], start: int) -> int:
    depth = 0
    for index in range(start, len(tokens)):
        depth += tokens[index].nesting if tokens[index].tag == "a" else 0
        if not depth:
            return index
    return len(tokens)


def _plain(tokens: list[Token]) -> str:
    return "".join(map(_words, tokens))


def _words(token: Token) -> str:
    if token.tag == "br" or (token.type, token.content) == ("html", "<br>"):
        return "\n"
    return token.markup if token.type == "html" else token.content
