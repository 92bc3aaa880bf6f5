"""The command palette."""

import reflex as rx


def palette() -> rx.Component:
    return rx.fragment()


def search_button() -> rx.Component:
    return rx.fragment()


def find_bar() -> rx.Component:
    return rx.fragment()


def find_button() -> rx.Component:
    return rx.fragment()
