"""What Reflex loads in a checkout: for `reflex run`, and to build the frontend."""

from chat_app.launch.config import reflex_config
from chat_app.launch.plugins import Bundling, Development, Icons

config = reflex_config(Bundling(), Icons(), Development())
