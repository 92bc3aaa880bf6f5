"""The Memory section of the settings."""

from typing import Any

import reflex as rx
from reflex.event import no_args_event_spec
from reflex.vars import ObjectVar

from chat_app.backends.parts import Fact, Summary
from chat_app.components.controls import ask_form, opener
from chat_app.components.js import module
from chat_app.components.parts import icon, icon_button, when, word_for
from chat_app.components.text import t
from chat_app.components.thread_menu import BASE_URL
from chat_app.state.memory import Memory

FILE_URL = f"{BASE_URL}memory.json"
CATEGORIES = {
    "preference": "Preference",
    "knowledge": "Knowledge",
    "context": "Context",
    "behavior": "Behavior",
    "goal": "Goal",
    "correction": "Correction",
}


class FileForm(rx.Component):
    library, tag = module("preferences.jsx"), "FileForm"
    url: rx.Var[str]
    silence: rx.Var[str]
    on_done: rx.EventHandler[no_args_event_spec]


@rx.memo
def memory_section() -> rx.Component:
    body = rx.match(
        Memory.phase,
        ("", rx.el.p(t("Loading…"), class_name="settings-note")),
        ("failed", rx.el.p(t(Memory.problem), role="alert", class_name="settings-problem")),
        rx.fragment(_actions(), _filters(), _entries()),
    )
    about = rx.el.p(t("What the agent remembers about you from one chat to the next."))
    return rx.el.div(rx.el.div(about, class_name="setting"), body, on_mount=Memory.open)


def _actions() -> rx.Component:
    def opens(part: str, symbol: str, label: rx.Var[str]) -> rx.Component:
        return rx.el.button(icon(symbol), label, type="button", data_opens=part, class_name="button")

    buttons = rx.el.div(
        opens("add", "plus", t("Add fact")),
        opens("replace", "up", t("Import")),
        rx.el.elements.a(icon("down"), t("Export"), href=FILE_URL, download="", class_name="button"),
        opens("clear", "bin", t("Clear")),
    )
    warning = rx.el.p(t("All summaries and facts will be deleted. This cannot be undone."), role="status")
    return opener(
        buttons,
        class_name="memory-actions",
        keeps=("add", "fact"),
        add=_fact_form("context", 100, initial="", on_ask=Memory.add),
        replace=_import_form(),
        clear=ask_form(warning, action="Clear memory", tone="destructive", on_ask=Memory.clear),
    )


def _fact_form(category: Any, percent: Any, **props: Any) -> rx.Component:
    kinds = rx.el.select(
        *(rx.el.option(t(words), value=value) for value, words in CATEGORIES.items()),
        when(~rx.Var.create(list(CATEGORIES)).contains(category), rx.el.option(category)),
        name="category",
        default_value=category,
        class_name="field",
    )
    sureness = rx.el.input(
        type="number", name="percent", min=0, max=100, required=True, default_value=percent, class_name="field"
    )
    traits = rx.el.div(
        rx.el.label(t("Category"), kinds), rx.el.label(t("Confidence (%)"), sureness), class_name="fact-traits"
    )
    field = rx.el.textarea(name="text", aria_label=t("Fact"), rows=2, required=True, class_name="field")
    return ask_form(field, traits, action="Save", **props)


def _import_form() -> rx.Component:
    return FileForm.create(
        rx.el.p(t("The file replaces all summaries and facts. Export them first to keep a copy.")),
        rx.el.input(type="file", accept=".json", required=True, auto_focus=True, aria_label=t("Memory file")),
        rx.el.div(
            rx.el.button(t("Cancel"), type="button", class_name="button", data_opens=""),
            rx.el.button(t("Replace memory"), type="submit", class_name="button destructive"),
            class_name="ask-buttons",
        ),
        url=FILE_URL,
        silence=t("The server has not answered. Check the connection, then try again."),
        on_done=Memory.load,
    )


def _filters() -> rx.Component:
    label, kinds = t("Search memory"), {"": t("Everything"), "summaries": t("Summaries"), "facts": t("Facts")}
    options = (rx.el.option(words, value=value) for value, words in kinds.items())
    return rx.el.div(
        rx.el.input(type="search", placeholder=label, aria_label=label, on_change=Memory.search, class_name="field"),
        rx.el.select(*options, aria_label=t("Show"), on_change=Memory.narrow, class_name="field"),
        class_name="memory-filters",
    )


def _entries() -> rx.Component:
    def group(title: rx.Var[str], entries: Any, view: Any) -> rx.Component:
        return when(entries.length() > 0, rx.el.h3(title, class_name="caption"), rx.el.ul(rx.foreach(entries, view)))

    none = rx.cond(Memory.phase == "empty", t("Nothing is remembered yet."), t("Nothing matches."))
    return rx.fragment(
        group(t("Summaries"), Memory.summaries, _summary),
        group(t("Facts"), Memory.facts, lambda fact: fact_row(fact=fact, key=fact.id)),
        when(
            Memory.summaries.length() + Memory.facts.length() == 0,
            rx.el.p(none, role="status", class_name="settings-note"),
        ),
    )


def _summary(summary: ObjectVar[Summary]) -> rx.Component:
    words = rx.el.div(rx.el.strong(t(summary.title)), rx.el.p(summary.text, dir="auto"))
    return rx.el.li(words, class_name="setting")


@rx.memo
def fact_row(fact: ObjectVar[Fact]) -> rx.Component:
    sureness = t("{percent}% sure", percent=fact.percent)
    category = word_for(fact.category, CATEGORIES) | fact.category
    details = rx.el.p(rx.el.span(category), rx.el.span(sureness), class_name="facts")
    shown = rx.el.div(
        rx.el.div(rx.el.span(fact.text, dir="auto"), details),
        icon_button("pencil", "Edit fact", data_opens="edit"),
        icon_button("bin", "Delete fact", data_opens="delete"),
        class_name="setting",
    )
    edit = _fact_form(
        fact.category,
        fact.percent,
        initial=fact.text,
        on_ask=lambda ticket, text, traits: Memory.edit(fact.id, ticket, text, traits),
    )
    delete = ask_form(
        rx.el.p(t("Delete this fact?"), role="status"),
        action="Delete",
        tone="destructive",
        on_ask=lambda ticket: Memory.delete(fact.id, ticket),
    )
    return rx.el.li(opener(shown, class_name="fact", keeps=("edit", f"fact/{fact.id}"), edit=edit, delete=delete))
