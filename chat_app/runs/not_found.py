"""A proxy answers 404 for a moment while its backend is replaced, so only a lasting 404 means a loss."""

import asyncio


class NotFoundTimer:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._since: float | None = None

    @property
    def is_open(self) -> bool:
        return self._since is not None

    def lasts(self) -> bool:
        """Notes one more 404, and says whether they have gone on for long enough."""
        now = asyncio.get_running_loop().time()
        self._since = now if self._since is None else self._since
        return now - self._since >= self._seconds

    def clear(self) -> None:
        self._since = None
