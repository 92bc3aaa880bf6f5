"""A backend's own accounts, for one that has them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import msgspec

# Under it, and the provider's name, a backend's single sign-on sends the browser back to us.
CALLBACK_PATH = "/api/v1/auth/callback"


class Refused(Exception):
    """`code` says why, in the backend's terms where it has any."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


@dataclass(frozen=True)
class Credentials:
    access: str = field(repr=False)
    csrf: str = field(repr=False)


class Account(msgspec.Struct):
    id: str
    email: str
    needs_setup: bool = False  # an admin has reset the password
    oauth_provider: str | None = None


class Setup(msgspec.Struct):
    needs_setup: bool = False  # there is no admin yet
    registration_enabled: bool = False


class Provider(msgspec.Struct):
    id: str
    display_name: str


class Accounts(Protocol):
    async def exist(self) -> bool: ...

    def headers(self, credentials: Credentials) -> dict[str, str]:
        """For every request on that user's behalf."""
        ...

    def on_refusal(self, listener: Callable[[str], None]) -> None:
        """It is told the `Cookie` header of each request that the backend answers with a demand to sign in."""
        ...

    async def account(self, credentials: Credentials | None) -> Account: ...

    async def setup(self) -> Setup: ...

    async def providers(self) -> list[Provider]: ...

    async def sign_in(self, email: str, password: str, address: str) -> Credentials: ...

    async def create(self, email: str, password: str, first_admin: bool) -> Credentials: ...

    async def change_password(self, credentials: Credentials, current: str, new: str) -> Credentials: ...

    async def begin_sso(self, provider: str, origin: str) -> tuple[str, str]:
        """Where to send the browser, and the cookies that `finish_sso` needs back."""
        ...

    async def finish_sso(self, provider: str, origin: str, query: str, cookies: str) -> Credentials: ...
