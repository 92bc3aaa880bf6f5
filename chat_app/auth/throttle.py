"""Slows down guessing, on all instances together."""

import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import sqlalchemy as sa

from chat_app.auth.logins import digest
from chat_app.backends.accounts import Refused
from chat_app.backends.errors import BackendError
from chat_app.storage.database import Database
from chat_app.storage.logins import attempts

WINDOW_SECONDS = 300
# One fewer than makes the gateway lock the address, which colleagues may share.
PER_ACCOUNT = 4
PER_ADDRESS = 30
NOT_GUESSES = ("throttled", "weak_password", "bad_email")


@asynccontextmanager
async def attempt(database: Database, address: str, account: str) -> AsyncIterator[None]:
    """It counts from the start, so that guesses made at the same moment cannot slip by together."""
    now, account = time.time(), digest(account.casefold())
    row = {"id": secrets.token_hex(16), "address": address, "account": account, "at": now}

    def count(connection: sa.Connection) -> None:
        connection.execute(attempts.delete().where(attempts.c.at < now - WINDOW_SECONDS))
        connection.execute(attempts.insert(), row)

    await database.run(count)
    query = sa.select(attempts.c.account).where(attempts.c.address == address)
    recent = await database.run(lambda db: db.scalars(query).all())
    try:
        if len(recent) > PER_ADDRESS or recent.count(account) > PER_ACCOUNT:
            raise Refused("throttled")
        yield
    except (Refused, BackendError) as error:
        if not isinstance(error, Refused) or error.code in NOT_GUESSES:
            await database.run(lambda db: db.execute(attempts.delete().where(attempts.c.id == row["id"])))
        raise
    forgiven = attempts.delete().where(attempts.c.address == address, attempts.c.account == account)
    await database.run(lambda db: db.execute(forgiven))
