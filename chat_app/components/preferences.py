"""The settings dialog, and its General section."""

from typing import Any

import reflex as rx

from chat_app.components.account import account_settings
from chat_app.components.js import module
from chat_app.components.memory import memory_section
from chat_app.components.palette import CommandButton, CommandDialog
from chat_app.components.parts import icon, icon_button, supported, when
from chat_app.components.switches import skills_section, tools_section
from chat_app.components.text import t
from chat_app.state.account import Account

# It runs before the first paint. A choice made in another tab arrives with the focus.
APPLY_THEME = """
for (const name of ["theme", "usage"]) {
  const chosen = () => document.cookie.match(`threadfold_${name}=([a-z]+)`)?.[1] ?? "";
  const apply = () => document.documentElement.dataset[name] = chosen();
  apply();
  for (const event of ["focus", `threadfold:${name}`]) addEventListener(event, apply);
}"""


class Sections(rx.Component):
    library, tag = module("preferences.jsx"), "Sections"
    sections: rx.Var[Any]
    label: rx.Var[str]


class CookieSelect(rx.Component):
    library, tag = module("preferences.jsx"), "CookieSelect"
    name: rx.Var[str]
    reloads: rx.Var[bool]


class NotificationSetting(rx.Component):
    library, tag = module("preferences.jsx"), "NotificationSetting"
    words: rx.Var[Any]


def theme_script() -> rx.Component:
    return rx.el.script(APPLY_THEME)


def settings_button() -> rx.Component:
    return CommandButton.create(
        icon("sliders"),
        t("Settings"),
        command="settings",
        aria_haspopup="dialog",
        aria_keyshortcuts="Control+, Meta+,",
        class_name="side-item",
    )


def settings_dialog() -> rx.Component:
    return CommandDialog.create(
        settings_body(), command="settings", letter=",", aria_label=t("Settings"), class_name="settings"
    )


@rx.memo
def settings_body() -> rx.Component:
    sections = [
        ["sliders", t("General"), True],
        ["spark", t("Skills"), supported("skills")],
        ["tool", t("Tools"), supported("tools")],
        ["page", t("Memory"), supported("memory")],
    ]
    return rx.el.div(
        rx.el.div(rx.el.h2(t("Settings")), icon_button("close", "Close", data_close=""), class_name="settings-head"),
        Sections.create(
            _general(), skills_section(), tools_section(), memory_section(), sections=sections, label=t("Sections")
        ),
        class_name="settings-body",
    )


def _general() -> rx.Component:
    themes = {"": t("System"), "light": t("Light"), "dark": t("Dark")}
    usages = {"steps": t("For each step"), "": t("For each turn"), "total": t("Only the total"), "off": t("Hidden")}
    # Each language is named in itself, for someone who cannot read the present one.
    languages = {"": t("Same as the browser"), "en": "English", "zh-CN": "简体中文"}
    return rx.el.div(
        _choice(t("Theme"), "theme", themes),
        _choice(t("Language"), "lang", languages, reloads=True),
        _choice(t("Token use"), "usage", usages),
        _notifications(),
        when(Account.name, rx.el.h3(t("Account"), class_name="caption"), account_settings()),
    )


def _choice(label: rx.Var[str], name: str, options: dict[str, Any], **props: Any) -> rx.Component:
    choices = (rx.el.option(words, value=value) for value, words in options.items())
    select = CookieSelect.create(*choices, name=name, aria_label=label, class_name="field", **props)
    return rx.el.div(rx.el.strong(label), select, class_name="setting")


def _notifications() -> rx.Component:
    label = t("Desktop notifications")
    words = {
        "label": label,
        "test": t("Send a test notification"),
        "sample": t("Notifications are working."),
        "denied": t("The browser blocks notifications from this site. Allow them in its site settings."),
        "insecure": t("Browsers allow notifications only over HTTPS or on localhost."),
        "unavailable": t("This browser cannot show notifications."),
    }
    note = rx.el.p(t("When the agent finishes while you are in another tab or window."))
    return NotificationSetting.create(rx.el.strong(label), note, words=words)
