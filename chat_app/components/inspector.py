"""The run inspector."""

from typing import Any

import reflex as rx


def inspector() -> rx.Component:
    return rx.fragment()


def inspect_button(row: Any) -> rx.Component:
    return rx.fragment()
