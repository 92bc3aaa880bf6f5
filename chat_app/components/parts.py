"""Small pieces that the components share."""

from typing import Any

import reflex as rx

from chat_app.components.text import quantity, t
from chat_app.render.rows import Spent
from chat_app.state.options import Options

TRANSCRIPT = "transcript"  # the name of the browser's store of rows

STATUS_WORDS = {
    "queued": "Queued",
    "running": "Running",
    "waiting": "Waiting for you",
    "succeeded": "Done",
    "failed": "Failed",
    "stopped": "Stopped",
    "timed_out": "Timed out",
}


def icon(name: str | rx.Var[str]) -> rx.Component:
    """`name` is an `.i-` class in icons.py."""
    return rx.el.span(class_name=f"icon i-{name}", aria_hidden="true")


def icon_button(name: str, label: str, **props: Any) -> rx.Component:
    props = {"class_name": "icon-button", "type": "button", **props}
    return rx.el.button(icon(name), aria_label=t(label), title=t(label), **props)


def when(condition: Any, *children: Any) -> Any:
    return rx.cond(condition, children[0] if len(children) == 1 else rx.fragment(*children))


def supported(feature: str) -> rx.Var[bool]:
    return Options.supports.contains(feature)


def word_for(value: rx.Var[str], words: dict[str, str]) -> rx.Var[str]:
    return rx.Var.create({key: t(word) for key, word in words.items()})[value].to(str)


def status_mark(status: rx.Var[str]) -> rx.Component:
    word = word_for(status, STATUS_WORDS)
    return rx.el.span(class_name=f"icon status s-{status}", role="img", aria_label=word, title=word)


def spent_tokens(spent: rx.Var[Spent | None]) -> rx.Component:
    """Shown by the most detailed choice of token use."""
    counts = spent.to(Spent)
    words = t("{input} in, {output} out", input=quantity(counts.input), output=quantity(counts.output))
    return when(spent, rx.el.span(words, class_name="spent"))


def outside_link(*children: Any, href: rx.Var[str], **props: Any) -> rx.Component:
    return rx.el.elements.a(*children, href=href, target="_blank", rel="noopener noreferrer", **props)
