"""What the palette finds, and keeping the index up with what the user opens."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any

import reflex as rx

from chat_app.backends.errors import BackendError
from chat_app.render.words import Piece, Query
from chat_app.search.queries import Found, UserSearch
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler
from chat_app.state.changes import assign
from chat_app.state.find import latest_only
from chat_app.storage.database import DatabaseError
from chat_app.views.transcript import TranscriptView

RECENT_THREADS = 8
# Indexing waits this long, so that it takes nothing from a page that is opening or a run that is streaming.
INDEX_PAUSE_SECONDS = 1


@dataclass(frozen=True)
class Result:
    thread: str
    message: str
    kind: str
    title: str
    pieces: tuple[Piece, ...]
    at: float  # the thread's last activity, if it is known


class Search(rx.State):
    answered: rx.Field[int] = rx.field(0)  # the number of the question that these results answer
    threads: rx.Field[tuple[Result, ...]] = rx.field(())
    messages: rx.Field[tuple[Result, ...]] = rx.field(())
    problem: rx.Field[str] = rx.field("")

    @latest_only
    async def ask(self, number: int, typed: str, just_opened: bool) -> None:
        threads, messages, problem = (), (), ""
        try:
            searcher, query = await _searcher_of(self), Query(typed)
            recent = await searcher.catch_up() if just_opened or not query.phrase else []
            if query.phrase:
                threads, messages = await asyncio.to_thread(_results, await searcher.find(query), query)
            else:
                threads = tuple(
                    Result(each.id, "", "title", "", (Piece(each.title, False),) if each.title else (), each.updated_at)
                    for each in recent[:RECENT_THREADS]
                )
        except (BackendError, DatabaseError) as error:
            problem = str(error)
        async with self:
            assign(self, answered=number, threads=threads, messages=messages, problem=problem)


class Indexing(rx.State):
    phase: rx.Field[str] = rx.field("")  # going, done or failed
    done: rx.Field[int] = rx.field(0)
    failed: rx.Field[int] = rx.field(0)
    total: rx.Field[int] = rx.field(0)
    problem: rx.Field[str] = rx.field("")

    @handler
    async def index_all(self) -> None:
        async with self:
            if self.phase == "going":
                return
            assign(self, phase="going", done=0, failed=0, total=0, problem="")
        end: dict[str, Any] = {"phase": "failed"}
        try:
            async for progress in (await _searcher_of(self)).index_all():
                async with self:
                    assign(self, **vars(progress))
            end = {"phase": "done"}
        except (BackendError, DatabaseError) as error:
            end["problem"] = str(error)
        finally:
            async with self:
                assign(self, **end)


async def index_open_thread(state: rx.State, transcript: TranscriptView) -> None:
    """Looks again after each reload of the thread, which is how turns from other clients arrive."""
    thread_model, seen = transcript.thread_model, 0
    async with aclosing(thread_model.changes()) as changes:
        async for _ in changes:
            await asyncio.sleep(INDEX_PAUSE_SECONDS)
            if thread_model.loaded and thread_model.refreshes != seen:
                seen = thread_model.refreshes
                with suppress(BackendError, DatabaseError):  # the page's banners tell of both
                    searcher = await _searcher_of(state)
                    title = thread_model.values.title or ""
                    await searcher.index_opened(
                        thread_model.thread_id, title, thread_model.turns[:], thread_model.has_older
                    )


async def _searcher_of(state: rx.State) -> UserSearch:
    return UserSearch(get_services().hub, await backend_of(state))


def _results(found: Found, query: Query) -> tuple[tuple[Result, ...], ...]:
    return tuple(
        tuple(
            Result(
                hit.thread_id,
                hit.message_id,
                hit.kind,
                found.titles.get(hit.thread_id, ""),
                query.snippet(hit.text),
                found.times.get(hit.thread_id, 0),
            )
            for hit in hits
        )
        for hits in (found.threads, found.messages)
    )
