"""A sandboxed page sends no cookie, so a token in its address lets it read itself and the files beside it."""

import math
import posixpath
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from chat_app.backends.errors import NotFound
from chat_app.backends.files import Files
from chat_app.fold.text import Text
from chat_app.render.files.paths import OUTPUTS

MAX_GRANTS = 2000


@dataclass(frozen=True)
class Grant:
    files: Files
    path: str
    draft: Text | None = None  # stands in for the file at `path`
    allows_remote: bool = False
    expires_at: float = math.inf  # the panel revokes its own
    find_login: Callable[[], Awaitable[object]] | None = None  # it ends when this finds none

    def covers(self, path: str) -> bool:
        folder = OUTPUTS if self.path.startswith(f"{OUTPUTS}/") else posixpath.dirname(self.path)
        return path.startswith(f"{folder.rstrip('/')}/")


_grants: dict[str, Grant] = {}


def issue(grant: Grant) -> str:
    if len(_grants) >= MAX_GRANTS:
        revoke(min(_grants, key=lambda token: _grants[token].expires_at))
    token = secrets.token_urlsafe(24)
    _grants[token] = grant
    return token


def revoke(token: str) -> None:
    _grants.pop(token, None)


async def granted(token: str, path: str) -> Grant:
    grant = _grants.get(token)
    if not grant or grant.expires_at < time.monotonic() or (grant.find_login and not await grant.find_login()):
        raise NotFound("This preview has expired. Open the file again.", 404)
    if not grant.covers(path):
        raise NotFound("A page can only load the files beside it.", 404)
    return grant
