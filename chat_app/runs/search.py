"""The full-text index."""

import sqlalchemy as sa

from chat_app.fold.turn import Turn
from chat_app.runs.log import RunKey


def index_run(connection: sa.Connection, key: RunKey, turn: Turn) -> None:
    pass
