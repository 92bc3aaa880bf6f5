"""Logs: one JSON object a line, or plain lines in a terminal. They hold no secrets and no message text."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

from chat_app.settings import Settings

# Other libraries write URLs, tokens and whole events into their messages.
QUOTED_LOGGERS = ("chat_app", "uvicorn")


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool, debug: bool) -> None:
        super().__init__()
        self._as_json, self._debug = as_json, debug

    def format(self, record: logging.LogRecord) -> str:
        quoted = self._debug or record.name.partition(".")[0] in QUOTED_LOGGERS
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage() if quoted else f"Reported by {record.funcName}, line {record.lineno}",
        }
        if record.exc_info and (error := record.exc_info[1]):
            entry["exception"] = "".join(traceback.format_exception(error)) if self._debug else _places(error)
        return json.dumps(entry) if self._as_json else " ".join(entry.values())


def set_up_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(as_json=not sys.stderr.isatty(), debug=settings.log_level == "debug"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("chat_app").setLevel(settings.log_level.upper())
    # These add a handler of their own unless they have a level.
    for name in ("socketio.server", "engineio.server"):
        logging.getLogger(name).setLevel(logging.ERROR)
    # Reflex warns whenever a tab closes with an update on its way.
    logging.getLogger("reflex.app").addFilter(lambda record: record.funcName != "emit_update")


def _places(error: BaseException) -> str:
    """Where it happened and its type. Its message is left out, since that often quotes the data."""
    causes = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    own = f"Traceback:\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__qualname__}"
    return "\n".join([*(_places(cause) for cause in causes if cause and cause is not error), own])
