"""The feeds of the lists that every page has. They wrap the app: the first patches come before the page mounts."""

import reflex as rx

from chat_app.components.browser import PatchFeed
from chat_app.components.js import address
from chat_app.components.parts import TRANSCRIPT
from chat_app.components.sidebar import THREADS
from chat_app.state.live import Live
from chat_app.state.sidebar import Sidebar


def transcript_feed(_stateful: bool) -> rx.Component:
    return PatchFeed.create(
        name=TRANSCRIPT, source=address(Live, "patch"), on_confirm=Live.confirm, on_lost=Live.resend
    )


def threads_feed(_stateful: bool) -> rx.Component:
    return PatchFeed.create(
        name=THREADS, source=address(Sidebar, "patch"), on_confirm=Sidebar.confirm, on_lost=Sidebar.resend
    )
