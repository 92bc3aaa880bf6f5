"""The settings dialog."""

import reflex as rx


def settings_dialog() -> rx.Component:
    return rx.fragment()


def settings_button() -> rx.Component:
    return rx.fragment()
