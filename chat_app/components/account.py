"""Sign-in and the account menu."""

import reflex as rx


def sign_in_gate() -> rx.Component:
    return rx.fragment()


def account_menu() -> rx.Component:
    return rx.fragment()


def account_settings() -> rx.Component:
    return rx.fragment()
