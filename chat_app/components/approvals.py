"""What a run that was interrupted asks for."""

from typing import Any

import reflex as rx


def approval_view(row: Any) -> rx.Component:
    return rx.fragment()
