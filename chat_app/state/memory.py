"""The Memory section of the settings."""

from typing import Literal

import reflex as rx

from chat_app.backends import parts
from chat_app.backends.errors import BackendError
from chat_app.backends.parts import Fact, Remembered, Summary, Traits
from chat_app.state.access import backend_of, handler
from chat_app.state.changes import assign
from chat_app.state.replies import replying

MAX_QUERY_CHARS = 200


class Memory(rx.State):
    phase: rx.Field[str] = rx.field("")  # then "failed", "empty" or "filled"
    problem: rx.Field[str] = rx.field("")
    summaries: rx.Field[tuple[Summary, ...]] = rx.field(())
    facts: rx.Field[tuple[Fact, ...]] = rx.field(())
    _all: Remembered = Remembered()
    _query: str = ""
    _only: str = ""

    @handler
    async def open(self) -> None:
        await _show(self, _query="", _only="")
        await _load(self)

    @handler
    async def load(self) -> None:
        await _load(self)

    @handler
    async def search(self, query: str) -> None:
        await _show(self, _query=query[:MAX_QUERY_CHARS])

    @handler
    async def narrow(self, only: Literal["", "summaries", "facts"]) -> None:
        await _show(self, _only=only)

    @handler
    async def add(self, ticket: str, text: str, traits: Traits) -> None:
        async with replying(self, ticket):
            await _keep(self, await (await _memory(self)).add_fact(text, traits))

    @handler
    async def edit(self, fact_id: str, ticket: str, text: str, traits: Traits) -> None:
        async with replying(self, ticket):
            await _keep(self, await (await _memory(self)).edit_fact(fact_id, text, traits))

    @handler
    async def delete(self, fact_id: str, ticket: str) -> None:
        async with replying(self, ticket):
            await _keep(self, await (await _memory(self)).delete_fact(fact_id))

    @handler
    async def clear(self, ticket: str) -> None:
        async with replying(self, ticket):
            await _keep(self, await (await _memory(self)).clear())


async def _memory(state: Memory) -> parts.Memory:
    return parts.required((await backend_of(state)).memory)


async def _load(state: Memory) -> None:
    try:
        await _keep(state, await (await _memory(state)).read())
    except BackendError as error:
        await _show(state, _all=Remembered(), phase="failed", problem=str(error))


async def _keep(state: Memory, remembered: Remembered) -> None:
    await _show(state, _all=remembered, phase="empty" if remembered == Remembered() else "filled", problem="")


async def _show(state: Memory, **changes: object) -> None:
    async with state:
        assign(state, **changes)
        words, everything = state._query.casefold().split(), state.get_value("_all")

        def matches(*texts: str) -> bool:
            text = " ".join(texts).casefold()
            return all(word in text for word in words)

        summaries = () if state._only == "facts" else everything.summaries
        facts = () if state._only == "summaries" else everything.facts
        assign(
            state,
            summaries=tuple(each for each in summaries if matches(each.title, each.text)),
            facts=tuple(each for each in facts if matches(each.category, each.text)),
        )
