"""Reflex's configuration, shared by the build, the command and `reflex run`."""

import os

import reflex as rx
from reflex.plugins import Plugin, SitemapPlugin

from chat_app.settings import get_settings


def reflex_config(*plugins: Plugin, base_path: str = "") -> rx.Config:
    # Reflex reads these from the environment only.
    os.environ.update(
        REFLEX_CHECK_LATEST_VERSION="false",
        # Given an address, Reflex does not probe public hosts to choose between IPv4 and IPv6.
        REFLEX_HTTP_CLIENT_BIND_ADDRESS="0.0.0.0",
        REFLEX_SOCKET_MAX_HTTP_BUFFER_SIZE=str(get_settings().socket_buffer_bytes),
        # A sleeping laptop's socket looks open until a ping goes unanswered.
        REFLEX_SOCKET_INTERVAL="5s",
        REFLEX_SOCKET_TIMEOUT="10s",
    )
    return rx.Config(
        app_name="chat_app",
        # Only the path is used: it names the Socket.IO namespace. The page connects to its own origin.
        api_url=f"http://localhost{base_path}",
        backend_host="127.0.0.1",
        # No CORS at all. web.guard decides which origins may connect.
        cors_allowed_origins=(),
        state_manager_mode=rx.constants.StateManagerMode.MEMORY,
        # Also the memory manager's expiry, in seconds. An open tab keeps its state alive, so this frees closed ones.
        # It is longer than a socket can go without a ping, so a tab that loses its state also connects anew.
        redis_token_expiration=20,
        telemetry_enabled=False,
        show_built_with_reflex=False,
        frontend_compression_formats=[],
        plugins=list(plugins),
        disable_plugins=[SitemapPlugin],
    )
