"""The Skills and Tools sections of the settings."""

import reflex as rx
from reflex.vars import ArrayVar, ObjectVar

from chat_app.backends.parts import Switch
from chat_app.components.js import module
from chat_app.components.parts import icon, when
from chat_app.components.text import t
from chat_app.state.switches import Switches


class DraftButton(rx.Component):
    library, tag = module("preferences.jsx"), "DraftButton"
    text: rx.Var[str]


@rx.memo
def skills_section() -> rx.Component:
    draft = t("Help me create a new skill with skill-creator. It should: ")
    return _section(
        "skills",
        rx.el.div(
            rx.el.p(t("Skills teach the agent how to do a kind of task.")),
            DraftButton.create(icon("plus"), t("Create skill"), text=draft, class_name="button"),
            class_name="setting",
        ),
        rx.el.h3(t("Custom"), class_name="caption"),
        _list(Switches.custom, t("You have no skills of your own yet.")),
        rx.el.h3(t("Public"), class_name="caption"),
        _list(Switches.public, t("The backend has no public skills.")),
    )


@rx.memo
def tools_section() -> rx.Component:
    return _section(
        "tools",
        rx.el.div(
            rx.el.p(t("MCP servers give the agent more tools. A change is for all users.")), class_name="setting"
        ),
        _list(Switches.public, t("The backend has no MCP servers.")),
    )


def _section(kind: str, head: rx.Component, *lists: rx.Component) -> rx.Component:
    is_unread = (Switches.problem != "") & (Switches.public.length() + Switches.custom.length() == 0)
    problem = when(Switches.problem, rx.el.p(t(Switches.problem), role="alert", class_name="settings-problem"))
    loaded = rx.fragment(problem, when(~is_unread, *lists))
    waiting = rx.el.p(t("Loading…"), class_name="settings-note")
    return rx.el.div(head, rx.cond(Switches.kind == kind, loaded, waiting), on_mount=Switches.load(kind))


def _list(switches: ArrayVar, none: rx.Var[str]) -> rx.Component:
    rows = rx.foreach(switches, lambda each: switch_row(item=each, key=each.name))
    return rx.cond(switches.length() > 0, rx.el.ul(rows), rx.el.p(none, class_name="settings-note"))


@rx.memo
def switch_row(item: ObjectVar[Switch]) -> rx.Component:
    return rx.el.li(
        rx.el.div(rx.el.strong(item.name), rx.el.p(item.description, class_name="brief")),
        rx.el.button(
            type="button",
            role="switch",
            aria_label=item.name,
            aria_checked=item.enabled,
            on_click=Switches.turn(Switches.kind, item.name, ~item.enabled),
            class_name="switch",
        ),
        class_name="setting",
    )
