"""The one page."""

import reflex as rx

from chat_app.components.account import sign_in_gate
from chat_app.components.banners import banners
from chat_app.components.composer import composer
from chat_app.components.header import header
from chat_app.components.inspector import inspector
from chat_app.components.palette import find_bar, palette
from chat_app.components.panel import artifact_panel
from chat_app.components.preferences import settings_dialog
from chat_app.components.sidebar import sidebar
from chat_app.components.transcript import transcript
from chat_app.state.chat import Chat


def page() -> rx.Component:
    chat = rx.el.main(
        header(),
        find_bar(),
        banners(),
        sign_in_gate(),
        transcript(),
        composer(),
        class_name="chat",
        data_phase=Chat.phase,
    )
    return rx.el.div(sidebar(), chat, artifact_panel(), inspector(), palette(), settings_dialog(), class_name="app")
