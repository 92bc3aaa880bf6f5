"""Links within one text: to its headings, and between a footnote and its mark.

A page shows many texts, so a target has a `data-anchor` and no id. components/js/anchors.js follows the links.
"""

import re
from html import escape
from urllib.parse import quote, unquote

FOOTNOTE = r"\[\^([^\s\[\]]{1,40})\]"
_NOT_NAME = re.compile(r"[\W_]+")
_ANCHOR = re.compile(r'(<\w+) data-anchor="')
_LINK = re.compile(r'(<a(?: id="[^"]*")? href="#)')


def heading_name(words: str) -> str:
    """Letters and digits only, since every writer turns spaces and punctuation into a slug in a way of its own."""
    return _NOT_NAME.sub("", unquote(words).casefold())


def footnote_name(label: str) -> str:
    return "note-" + quote(label.casefold(), safe="").replace("%", "_")


def link_to(name: str, html: str) -> str:
    return f'<a href="#{name}">{html}</a>'


def footnote_mark(label: str, linked: bool) -> str:
    name, text = footnote_name(label), escape(label)
    return f'<sup><a data-anchor="to-{name}" href="#{name}">{text}</a></sup>' if linked else f"<sup>{text}</sup>"


def footnote_label(label: str) -> str:
    """It links back to the first mark."""
    name = footnote_name(label)
    return f'<a data-anchor="{name}" href="#to-{name}">{escape(label)}</a>'


def with_ids(html: str, text_key: str) -> str:
    """For a page with no script, where the browser follows the links. `text_key` sets the text apart from others."""
    prefix = f"{heading_name(text_key)}-"
    return _LINK.sub(rf"\g<1>{prefix}", _ANCHOR.sub(rf'\1 id="{prefix}', html))
