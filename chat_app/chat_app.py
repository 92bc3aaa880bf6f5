"""The Reflex app: its page, its tasks and its styles."""

import logging
from pathlib import Path

import reflex as rx

from chat_app import services
from chat_app.components.feeds import threads_feed, transcript_feed
from chat_app.components.page import page
from chat_app.components.preferences import theme_script
from chat_app.settings import get_settings
from chat_app.state.inspector import Inspector
from chat_app.state.live import Live
from chat_app.state.options import Options
from chat_app.state.sidebar import Sidebar
from chat_app.web.app import wrap

logger = logging.getLogger(__name__)


def log_failure(exception: Exception) -> None:
    logger.error("An event handler failed", exc_info=exception)


def stylesheets() -> list[str]:
    """Every sheet in assets/, the design tokens first."""
    names = sorted(sheet.name for sheet in Path("assets").glob("*.css"))
    return [f"/{name}" for name in sorted(names, key=lambda name: name != "base.css")]


app = rx.App(
    api_transformer=wrap,
    toaster=None,
    app_wraps={(2, "TranscriptFeed"): transcript_feed, (1, "ThreadsFeed"): threads_feed},
    reset_style=False,
    backend_exception_handler=log_failure,
    stylesheets=stylesheets(),
    head_components=[rx.el.link(rel="icon", href=rx.asset("favicon.svg")), theme_script()],
    html_lang="en",
)
app.register_lifespan_task(services.running)
# One route for `/` and `/chat/<id>`, so that the page stays mounted, with its focus and scroll, between chats.
app.add_page(
    page,
    route="/[[section]]/[[item]]",
    title="Threadfold",
    on_load=[Inspector.show_file] if get_settings().replay_file else [Live.open, Options.load, Sidebar.keep_current],
)
