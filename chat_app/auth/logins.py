"""Logins. The browser holds the secret; the database lists those that are valid, for every instance to see."""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import sqlalchemy as sa

from chat_app.backends.accounts import Account, Accounts, Credentials
from chat_app.backends.errors import BackendError, SignedOut
from chat_app.backends.users import User
from chat_app.storage.database import Database, DatabaseError
from chat_app.storage.logins import logins

ASK_BACKEND_SECONDS = 15
# A login that was good rides out an outage of the database or the backend for this long.
GRACE_SECONDS = 300
IDLE_SECONDS = 10
# A socket outlives the proxy's session, so it is sent back through the proxy now and then.
PROXY_LOGIN_SECONDS = 3600
SEPARATOR = "~"


@dataclass(eq=False)
class Login:
    key: str
    user: User
    name: str = ""
    expires_at: float = float("inf")
    stored: bool = False
    credentials: Credentials | None = None
    has_password: bool = False
    sockets: int = 0
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    used_at: float = field(default_factory=time.time)
    listed_at: float = field(default_factory=time.time)  # when the database last had it
    vouched_at: float = field(default_factory=time.time)  # when the backend last accepted it
    doubted: bool = False


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class Logins:
    """Logins in use are kept in `active`, so that a check is one lookup. The `check_*` methods keep that true."""

    def __init__(self, database: Database, accounts: Accounts, lifetime: float) -> None:
        self.active: dict[str, Login] = {}
        self.lifetime = lifetime
        self._database = database
        self._accounts = accounts
        self._salt = secrets.token_hex()  # so that no key can be worked out from a name

    async def begin(self, user_id: str, name: str, credentials: Credentials | None = None) -> str:
        """Returns the cookie's value."""
        parts = [secrets.token_urlsafe(32), *([credentials.access, credentials.csrf] if credentials else [])]
        cookie, now = SEPARATOR.join(parts), time.time()

        def store(connection: sa.Connection) -> None:
            connection.execute(logins.delete().where(logins.c.expires_at < now))
            row = {"key": digest(cookie), "user_id": user_id, "name": name, "expires_at": now + self.lifetime}
            connection.execute(logins.insert(), row)

        await self._database.run(store)
        return cookie

    async def find(self, cookie: str, with_account: bool) -> Login | None:
        """Raises if it cannot be told."""
        # A login made under another way of signing in does not count.
        if not cookie or (SEPARATOR in cookie) != with_account:
            return None
        login = self.active.get(digest(cookie)) or await self._load(cookie)
        return login and self._use(login)

    def from_proxy(self, name: str) -> Login:
        user = User(f"proxy:{name}", owns_threads=True)
        return self._use(Login(digest(self._salt + user.id), user, name, time.time() + PROXY_LOGIN_SECONDS))

    async def end(self, cookie: str) -> None:
        key = digest(cookie)
        try:
            await self._database.run(lambda db: db.execute(logins.delete().where(logins.c.key == key)))
        finally:
            self._drop([key])

    async def end_all(self, user_id: str) -> None:
        await self._database.run(lambda db: db.execute(logins.delete().where(logins.c.user_id == user_id)))
        self._drop([key for key, login in self.active.items() if login.user.id == user_id])

    def check_soon(self, cookie_header: str) -> None:
        """The backend has refused a request with this header."""
        for login in self.active.values():
            if login.user.headers.get("Cookie") == cookie_header:
                login.doubted = True

    def check_ages(self) -> None:
        now = time.time()
        self._drop([key for key, login in self.active.items() if _is_stale(login, now)])

    async def check_database(self) -> None:
        stored = {key: login for key, login in self.active.items() if login.stored}
        if not stored:
            return
        query = sa.select(logins.c.key).where(logins.c.key.in_(stored))
        with suppress(DatabaseError):
            listed = await self._database.run(lambda db: set(db.scalars(query)))
            self._drop(stored.keys() - listed)
            for key in listed:
                stored[key].listed_at = time.time()

    async def check_backend(self) -> None:
        before = time.time() - ASK_BACKEND_SECONDS
        due = [each for each in self.active.values() if each.credentials and (each.doubted or each.vouched_at < before)]
        await asyncio.gather(*map(self._ask_again, due))

    async def _ask_again(self, login: Login) -> None:
        with suppress(BackendError):
            if await self._account_of(login):
                login.vouched_at, login.doubted = time.time(), False
            else:
                self._drop([login.key])

    async def _load(self, cookie: str) -> Login | None:
        query = sa.select(logins).where(logins.c.key == digest(cookie), logins.c.expires_at > time.time())
        row = await self._database.run(lambda db: db.execute(query).first())
        if row is None:
            return None
        login = Login(row.key, User(row.user_id, owns_threads=True), row.name, row.expires_at, stored=True)
        if tokens := cookie.split(SEPARATOR)[1:]:
            login.credentials = Credentials(*tokens)
            login.user = User(row.user_id, self._accounts.headers(login.credentials))
            if not (account := await self._account_of(login)):
                return None
            login.has_password = not account.oauth_provider
        return login

    async def _account_of(self, login: Login) -> Account | None:
        try:
            account = await self._accounts.account(login.credentials)
        except SignedOut:
            return None
        return account if account.id == login.user.id else None

    def _use(self, login: Login) -> Login:
        login = self.active.setdefault(login.key, login)
        login.used_at = time.time()
        return login

    def _drop(self, keys: Collection[str]) -> None:
        for key in keys:
            if login := self.active.pop(key, None):
                login.ended.set()


def _is_stale(login: Login, now: float) -> bool:
    return (
        login.expires_at < now
        or (not login.sockets and login.used_at < now - IDLE_SECONDS)
        or (login.stored and login.listed_at < now - GRACE_SECONDS)
        or (login.credentials is not None and login.vouched_at < now - GRACE_SECONDS)
    )
