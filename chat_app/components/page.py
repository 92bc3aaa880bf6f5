"""The one page."""

import reflex as rx

from chat_app.components.banners import banners
from chat_app.components.composer import composer
from chat_app.components.header import header
from chat_app.components.sidebar import sidebar
from chat_app.components.transcript import transcript


def page() -> rx.Component:
    return rx.el.div(
        sidebar(),
        rx.el.main(header(), banners(), transcript(), composer(), class_name="chat"),
        class_name="app",
    )
