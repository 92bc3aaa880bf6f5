"""One user's searches. A hit in the index is shown only once the backend confirms that its thread is still theirs."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from chat_app.backends.base import LARGEST_LIST, Backend, ThreadSummary
from chat_app.backends.errors import BackendError, NotFound, SignedOut, Unreachable
from chat_app.fold.turn import Turn
from chat_app.render.words import Query
from chat_app.runs.hub import Hub
from chat_app.search import indexing
from chat_app.storage import search_index
from chat_app.storage.search_index import Hit
from chat_app.threads.whole import load_whole

MOST_TITLES, MOST_MESSAGES = 6, 20
LIST_PAGE = LARGEST_LIST
NEWEST_THREADS = 200  # one request shows that these exist; an older one takes a request of its own
# Each round takes what is gone out of the index, so that the next can fill its place.
MOST_ROUNDS = 5


@dataclass(frozen=True)
class Found:
    threads: list[Hit]
    messages: list[Hit]
    titles: dict[str, str]
    times: dict[str, float] = field(default_factory=dict)  # of the last activity in the newest threads


@dataclass(frozen=True)
class Progress:
    done: int
    failed: int
    total: int


class UserSearch:
    def __init__(self, hub: Hub, backend: Backend) -> None:
        self._hub = hub
        self._backend = backend
        self._database = hub.log.database
        self._user_id = backend.user.id

    async def catch_up(self) -> list[ThreadSummary]:
        """Takes in new and changed titles, whoever set them. Returns the newest threads."""
        while await self._database.run(lambda db: indexing.index_backlog(db, self._user_id)):
            pass
        return await self._listed(0)

    async def find(self, query: Query) -> Found:
        good: set[str] = set()
        found = await self._database.run(lambda db: look_up(db, self._user_id, query))
        if not found.threads and not found.messages:
            return found
        listed = {each.id: each.updated_at for each in await self._backend.threads.summaries(NEWEST_THREADS)}
        for _ in range(MOST_ROUNDS):
            unsure = list({hit.thread_id for hit in found.threads + found.messages} - good)
            verdicts = await asyncio.gather(*(self._confirm(each, each in listed, found.messages) for each in unsure))
            good.update(each for each, verdict in zip(unsure, verdicts, strict=True) if verdict != "gone")
            if all(verdict == "current" for verdict in verdicts):
                break
            found = await self._database.run(lambda db: look_up(db, self._user_id, query))
        threads, messages = ([hit for hit in hits if hit.thread_id in good] for hits in (found.threads, found.messages))
        return Found(threads, messages, found.titles, listed)

    async def index_opened(self, thread_id: str, title: str, turns: Sequence[Turn], has_older: bool) -> None:
        """`turns` are the newest ones. Older pages are fetched only if the index does not reach up to these."""
        through = await self._database.run(lambda db: indexing.complete_through(db, self._user_id, thread_id))
        known = next((index for index, turn in enumerate(turns) if through in turn.order), None)
        if known is not None:
            newer = turns[known + (turns[known].order[-1] == through) :]
            await asyncio.to_thread(indexing.index_turns, self._database, self._user_id, thread_id, newer)
        elif has_older:
            await self._index_whole(thread_id)
        else:
            await asyncio.to_thread(indexing.index_thread, self._database, self._user_id, thread_id, title, turns)

    async def index_all(self) -> AsyncIterator[Progress]:
        """Oldest first, so that the order of the index is that of time. One unreadable thread does not stop it."""
        listed = page = await self.catch_up()
        while len(page) == LIST_PAGE:
            page = await self._listed(len(listed))
            listed = listed + page
        listed = [each for each in listed if not each.hidden]
        indexed = await self._database.run(lambda db: indexing.indexed_versions(db, self._user_id))
        due = [each for each in listed if not each.updated_at or indexed.get(each.id) != each.updated_at]
        done, failed = len(listed) - len(due), 0
        yield Progress(done, failed, len(listed))
        for summary in sorted(due, key=lambda each: each.updated_at):
            try:
                await self._index_whole(summary.id, summary.updated_at)
            except (SignedOut, Unreachable):
                raise
            except BackendError as error:
                failed += not isinstance(error, NotFound)
            done += 1
            yield Progress(done, failed, len(listed))

    async def _listed(self, offset: int) -> list[ThreadSummary]:
        summaries = await self._backend.threads.summaries(LIST_PAGE, offset)
        await asyncio.to_thread(indexing.index_titles, self._database, self._user_id, summaries)
        return summaries

    async def _confirm(self, thread_id: str, is_listed: bool, hits: Sequence[Hit]) -> str:
        """Another client may have deleted the thread or replaced a turn, and so may a run that is still going."""
        try:
            if not is_listed:  # DeerFlow goes on listing a deleted thread's runs
                await self._backend.threads.summary(thread_id)
            records = await self._backend.threads.runs(thread_id)
            replaced = {key for each in records if each.status in ("active", "success") for key in each.replaces}
            if all(hit.run_id not in replaced for hit in hits):
                return "current"
            await self._index_whole(thread_id)
        except BackendError as error:
            if not isinstance(error, NotFound) and error.status != 403:
                raise
            await self._database.run(lambda db: search_index.forget_thread(db, thread_id, self._user_id))
            return "gone"
        return "changed"

    async def _index_whole(self, thread_id: str, updated_at: float = 0) -> None:
        whole = await load_whole(self._hub, self._backend, thread_id)
        await asyncio.to_thread(
            indexing.index_thread, self._database, self._user_id, thread_id, whole.title, whole.turns, updated_at
        )


def look_up(connection: sa.Connection, user_id: str, query: Query) -> Found:
    """What the index holds, before the backend has confirmed it."""
    threads = search_index.search(connection, user_id, query, titles=True, limit=MOST_TITLES)
    messages = search_index.search(connection, user_id, query, titles=False, limit=MOST_MESSAGES)
    return Found(threads, messages, search_index.titles_of(connection, user_id, {hit.thread_id for hit in messages}))
