"""What Reflex loads when the command serves the built frontend."""

from chat_app.launch.config import reflex_config
from chat_app.settings import get_settings

config = reflex_config(base_path=get_settings().base_path)
