"""The artifact panel."""

from typing import Any

import reflex as rx


def artifact_panel() -> rx.Component:
    return rx.fragment()


def artifacts_button() -> rx.Component:
    return rx.fragment()


def preview_button(step: Any) -> rx.Component:
    return rx.fragment()


def changes_button(row: Any) -> rx.Component:
    return rx.fragment()
