"""Reflex resends a var whenever it is assigned, so only what differs is assigned."""

from typing import Any

import reflex as rx


def assign(state: rx.State, **values: Any) -> None:
    for name, value in values.items():
        if state.get_value(name) != value:
            setattr(state, name, value)
