"""Words on the page. All of them go through `t`, written in English."""

import reflex as rx


def t(text: str | rx.Var[str], **values: object) -> rx.Var[str]:
    """`text` may be a var that holds one of the server's phrases. `{name}` stands for one of `values`."""
    return rx.Var.create(text.format(**values) if isinstance(text, str) else text).to(str)
