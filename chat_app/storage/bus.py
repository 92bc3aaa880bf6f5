"""News of changes: within this process, and between replicas through PostgreSQL's LISTEN and NOTIFY."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, TypeVar

import sqlalchemy as sa

from chat_app.storage.database import TIMEOUTS, Database

T = TypeVar("T")

CHANNEL = "threadfold"
MAX_TOPIC_CHARS = 1000  # a notification has room for 8,000 bytes
_NOTIFY = sa.text(f"SELECT pg_notify('{CHANNEL}', topic) FROM unnest(CAST(:topics AS text[])) AS topic")

logger = logging.getLogger(__name__)


class Topics(Generic[T]):
    """Within this process."""

    def __init__(self) -> None:
        self.listeners: dict[str, list[Callable[[T], object]]] = {}

    @contextmanager
    def listening(self, topic: str, listener: Callable[[T], object]) -> Iterator[None]:
        self.listeners.setdefault(topic, []).append(listener)
        try:
            yield
        finally:
            self.listeners[topic].remove(listener)
            if not self.listeners[topic]:
                del self.listeners[topic]

    def tell(self, topic: str, news: T) -> None:
        for listener in self.listeners.get(topic, ()):
            listener(news)


class Bus(Topics[None]):
    """Tells every replica that rows under a topic were committed. News can be lost, so listeners also poll, slowly."""

    def __init__(self, database: Database) -> None:
        super().__init__()
        self._database = database

    def announce(self, connection: sa.Connection, topics: Sequence[str]) -> None:
        """It goes out when the transaction commits."""
        if self._database.shared:
            connection.execute(_NOTIFY, {"topics": [each for each in topics if len(each) <= MAX_TOPIC_CHARS]})

    async def listen(self) -> None:
        """Until the connection breaks."""
        import psycopg  # slow to import, and only replicas need it

        _, parameters = self._database.engine.dialect.create_connect_args(self._database.engine.url)
        try:
            async with await psycopg.AsyncConnection.connect(autocommit=True, **{**parameters, **TIMEOUTS}) as link:
                await link.execute(f"LISTEN {CHANNEL}")
                async for notification in link.notifies():
                    self.tell(notification.payload, None)
        except psycopg.Error as error:  # the run log reports an outage
            logger.debug("Not listening to other replicas (%s)", type(error).__name__)
