"""Words on the page. All of them go through `t`, written in English. See docs/translating.md."""

import reflex as rx

from chat_app.components.js import imported


def t(text: str | rx.Var[str], **values: object) -> rx.Var[str]:
    """`text` may be a var that holds one of the server's phrases. `{name}` stands for one of `values`."""
    translate = imported("text.js", "t")
    return (translate.call(text, values) if values else translate.call(text)).to(str)


def quantity(text: str | rx.Var[str]) -> rx.Var[str]:
    """A duration or a count from render/units.py."""
    return imported("text.js", "quantity").call(text).to(str)
