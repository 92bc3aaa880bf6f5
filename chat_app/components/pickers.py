"""The composer's choice of agent, model, mode and reasoning effort."""

from typing import Any

import reflex as rx
from reflex.event import passthrough_event_spec

from chat_app.components.js import module
from chat_app.components.parts import supported, when
from chat_app.components.text import t
from chat_app.state.chat import Chat
from chat_app.state.options import Options

MODES = {
    "flash": ("Flash", "Answers at once"),
    "thinking": ("Reasoning", "Thinks first"),
    "pro": ("Pro", "Thinks and plans"),
    "ultra": ("Ultra", "Thinks, plans and uses subagents"),
}
EFFORT_NAMES = {
    "": "Auto effort",
    "minimal": "Minimal effort",
    "low": "Low effort",
    "medium": "Medium effort",
    "high": "High effort",
}
SEARCH_ABOVE = 8  # models


class SearchSelect(rx.Component):
    library, tag = module("listbox.jsx"), "SearchSelect"
    options: rx.Var[Any]
    value: rx.Var[str]
    words: rx.Var[Any]
    on_pick: rx.EventHandler[passthrough_event_spec(str)]


@rx.memo
def pickers() -> rx.Component:
    picked = Options.picked
    # A group's label is the only note on an option that every browser shows, and only while the list is open.
    modes = (rx.el.optgroup(rx.el.option(t(name), value=key), label=t(note)) for key, (name, note) in MODES.items())
    mode = rx.el.select(*modes, aria_label=t("Mode"), value=picked.mode, on_change=Options.pick_mode)
    efforts = (rx.el.option(t(name), value=key) for key, name in EFFORT_NAMES.items())
    effort = rx.el.select(
        *efforts, aria_label=t("Reasoning effort"), value=picked.effort, on_change=Options.pick_effort
    )
    return rx.el.div(
        _agent(),
        when(Options.models.length() > 0, _model()),
        when(supported("modes"), mode),
        when(Options.takes_effort & (picked.mode != "flash"), effort),
        class_name="pickers",
    )


def _agent() -> rx.Component:
    """A thread keeps the agent that it began with."""
    picker = rx.el.select(
        rx.el.option(t("Default agent"), value=""),
        rx.foreach(Options.agents, lambda agent: rx.el.option(agent.name, value=agent.name, title=agent.description)),
        value=Options.picked.agent,
        on_change=Options.pick_agent,
        aria_label=t("Agent"),
    )
    return rx.cond(
        Chat.thread == "",
        when(Options.agents.length() > 0, picker),
        when(Options.picked.agent, rx.el.span(Options.picked.agent, class_name="badge", title=t("Agent"))),
    )


def _model() -> rx.Component:
    return rx.cond(
        (Options.models.length() > SEARCH_ABOVE) & (Options.bound_model == ""),
        SearchSelect.create(
            options=Options.models,
            value=Options.picked.model,
            words={"label": t("Model"), "search": t("Search models"), "none": t("No model matches.")},
            on_pick=Options.pick_model,
        ),
        rx.el.select(
            rx.foreach(
                Options.models,
                lambda model: rx.el.option(rx.cond(Options.demo, t("Demo"), model.label), value=model.name),
            ),
            value=rx.cond(Options.bound_model, Options.bound_model, Options.picked.model),
            disabled=Options.bound_model != "",
            on_change=Options.pick_model,
            aria_label=t("Model"),
        ),
    )
