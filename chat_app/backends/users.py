"""Whom a backend is asked for."""

from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field

from cachetools import TTLCache

OWNED_SECONDS = 10


@dataclass(frozen=True)
class User:
    """Who is asking. `headers` are their credentials for the backend, and live in memory only.

    For a backend that has no accounts, `owns_threads` makes us mark each thread with its user and check the mark.
    """

    id: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    owns_threads: bool = False
    # Threads whose mark was seen a moment ago, so that it is not read again for every request.
    owned: MutableMapping[str, bool] = field(default_factory=lambda: TTLCache(1000, OWNED_SECONDS), compare=False)


ANYONE = User("default")  # the one user of a server that has no sign-in
