"""The bar above the transcript, and what the browser shows of the page outside it."""

from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec

from chat_app.components.controls import Popup, opener
from chat_app.components.js import address, module
from chat_app.components.palette import find_button
from chat_app.components.panel import artifacts_button
from chat_app.components.parts import when
from chat_app.components.sidebar import sidebar_toggle
from chat_app.components.text import quantity, t
from chat_app.components.thread_menu import thread_menu
from chat_app.state.chat import OUTCOMES, Chat
from chat_app.state.options import Options
from chat_app.state.sidebar import Sidebar
from chat_app.storage.marks import UNSEEN

NEARLY_FULL_PERCENT = 80


class TabTitle(rx.Component):
    library, tag = module("frame.jsx"), "TabTitle"
    text: rx.Var[str]
    others: rx.Var[int]
    waiting: rx.Var[bool]
    unseen: rx.Var[str]
    on_seen: rx.EventHandler[passthrough_event_spec(str)]


class Notifier(rx.Component):
    library, tag = module("frame.jsx"), "Notifier"
    source: rx.Var[Any]
    outcomes: rx.Var[Any]
    untitled: rx.Var[str]


def header() -> rx.Component:
    # The list knows a title on every backend, and hears first of a new one.
    is_listed = (Chat.thread != "") & (Sidebar.current.key == Chat.thread) & (Chat.phase != "missing")
    title = rx.cond(is_listed & (Sidebar.current.title != ""), Sidebar.current.title, Chat.title)
    is_known = (Chat.phase == "new") | (Chat.phase == "ready")
    return rx.el.header(
        sidebar_toggle("Show the sidebar"),
        rx.el.h1(rx.cond(title, title, rx.cond(is_known, t("New chat"), "Threadfold")), title=title, dir="auto"),
        when(Options.demo, rx.el.span(t("Demo"), class_name="badge")),
        _usage(),
        find_button(),
        artifacts_button(),
        when(is_listed, thread_menu(thread=Sidebar.current, label=t("Chat options"), commands=True, key=Chat.thread)),
        _tab_title(title),
        Notifier.create(
            source=address(Sidebar, "endings"),
            outcomes={status: t(words) for status, words in OUTCOMES.items()},
            untitled=t("New chat"),
        ),
        class_name="header",
    )


def _usage() -> rx.Component:
    percent = Chat.context_percent
    words = t("The context window is {percent}% full", percent=percent)
    ring = rx.el.svg(
        rx.el.svg.circle(cx="8", cy="8", r="6"),
        rx.el.svg.circle(cx="8", cy="8", r="6", custom_attrs={"pathLength": 100, "strokeDasharray": f"{percent} 100"}),
        view_box="0 0 16 16",
    )
    context = rx.el.span(
        ring,
        rx.el.span(t("{percent}% of context", percent=percent), class_name="wide-only"),
        rx.el.span(f"{percent}%", class_name="narrow-only"),
        role="img",
        aria_label=words,
        title=words,
        class_name="context",
        data_full=percent >= NEARLY_FULL_PERCENT,
    )
    total = rx.el.span(
        t("{count} tokens", count=quantity(Chat.tokens)), class_name=rx.cond(percent >= 0, "wide-only", "")
    )
    button = rx.el.button(
        when(Chat.tokens, total),
        when(percent >= 0, context),
        type="button",
        aria_haspopup="dialog",
        data_opens="details",
        hidden=~Chat.tokens.bool() & (percent < 0),
    )
    details = Popup.create(_usage_details(), label=t("Token use"), menu=True, class_name="popup popup-menu")
    return opener(button, class_name="usage", details=details)


@rx.memo
def _usage_details() -> rx.Component:
    counts = {"Input tokens": Chat.tokens_in, "Output tokens": Chat.tokens_out, "Total tokens": Chat.tokens | "0"}
    return rx.el.dl(
        *(rx.fragment(rx.el.dt(t(name)), rx.el.dd(quantity(count))) for name, count in counts.items()),
        when(Chat.context_percent >= 0, rx.el.dt(t("Context used")), rx.el.dd(f"{Chat.context_percent}%")),
        class_name="usage-details",
    )


def _tab_title(title: rx.Var[str]) -> rx.Component:
    name = rx.cond(title, f"{title} · Threadfold", "Threadfold")
    current = Sidebar.current
    is_unseen = rx.Var.create(UNSEEN).contains(current.mark) & (current.key == Chat.thread) & (Chat.phase == "ready")
    return TabTitle.create(
        text=rx.cond(Sidebar.any_running, f"● {name}", name),
        others=Sidebar.others_marked,
        waiting=current.mark == "waiting",
        unseen=rx.cond(is_unseen, current.key, ""),
        on_seen=Sidebar.mark_seen,
    )
