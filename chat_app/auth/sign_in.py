"""How people sign in here: as the settings say, or else as the backend does."""

import asyncio
from contextlib import suppress
from typing import Literal

from chat_app.auth.logins import Login, Logins
from chat_app.backends.connection import Connection
from chat_app.backends.errors import BackendError, SignedOut
from chat_app.backends.users import ANYONE
from chat_app.background import repeat
from chat_app.settings import NEEDS_SIGN_IN, Settings, is_loopback
from chat_app.storage.database import Database

CHECK_SECONDS = 1
SIGNED_OUT = "You are not signed in."

Method = Literal["none", "accounts", "oidc", "proxy"]


class SignIn:
    def __init__(self, settings: Settings, connection: Connection, database: Database) -> None:
        # None until the backend has answered, and until then nobody is let in.
        self.method: Method | None = "oidc" if settings.oidc_issuer else "proxy" if settings.user_header else None
        self.accounts = connection.accounts
        self.logins = Logins(database, self.accounts, settings.login_hours * 3600)
        # What sockets hold while there is no sign-in. It ends if the backend turns out to have accounts.
        self.anonymous = Login("", ANYONE)
        self._loopback = is_loopback(settings.host)
        self._doubted = False
        self.accounts.on_refusal(self._notice_refusal)

    async def find_method(self) -> Method:
        return self.method or await self._ask_backend()

    async def login_with(self, key: str) -> Login:
        if login := self.logins.active.get(key):
            return login
        if await self.find_method() == "none":
            return self.anonymous
        raise SignedOut(SIGNED_OUT, 401)

    async def keep_checking(self) -> None:
        """Each check has its own loop, so that one which hangs does not hold up the others."""
        checks = (self._check_method, self._check_ages, self.logins.check_database, self.logins.check_backend)
        await asyncio.gather(*(repeat(check, CHECK_SECONDS) for check in checks))

    async def _check_ages(self) -> None:
        self.logins.check_ages()

    async def _check_method(self) -> None:
        if self.method is None or (self.method == "none" and self._doubted):
            with suppress(BackendError):
                await self._ask_backend()
                self._doubted = False

    async def _ask_backend(self) -> Method:
        """Once there are accounts, no answer of the backend turns sign-in off again."""
        if await self.accounts.exist() or self.method == "accounts":
            self.method = "accounts"
            self.anonymous.ended.set()
        elif self._loopback:
            self.method = "none"
        else:
            raise BackendError(f"{NEEDS_SIGN_IN}.", 503)
        return self.method

    def _notice_refusal(self, cookie_header: str) -> None:
        self._doubted = True
        self.logins.check_soon(cookie_header)
