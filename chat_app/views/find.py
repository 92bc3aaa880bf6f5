"""Finding a phrase or a message in one tab's thread, whether or not its page is loaded."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from itertools import islice

from chat_app.backends.errors import NotFound
from chat_app.fold.turn import Turn
from chat_app.render.transcript.passages import Passage, Passages
from chat_app.render.transcript.turns import RenderOptions
from chat_app.runs.hub import Hub
from chat_app.threads.whole import load_whole
from chat_app.views.transcript import TranscriptView

MOST_ROWS = 1000


class FindInChat:
    def __init__(self, hub: Hub, transcript: TranscriptView, options: RenderOptions) -> None:
        self._hub = hub
        self._transcript = transcript
        self._thread_model = transcript.thread_model
        self._passages = Passages(options)
        self._whole: list[Turn] = []
        self._preparing: asyncio.Task[list[Turn]] | None = None

    async def matches(self, phrase: str) -> list[tuple[Passage, int]]:
        """In reading order. Of more than MOST_ROWS rows, the last ones."""
        await self._loaded()
        # Each keystroke cancels the search before it, but not the loading and rendering that all of them need.
        if not self._preparing or self._preparing.done():
            self._preparing = asyncio.create_task(self._rendered_turns())
        turns = await asyncio.shield(self._preparing)
        return await asyncio.to_thread(lambda: list(islice(self._passages.matches(turns, phrase), MOST_ROWS))[::-1])

    async def reveal(self, message_id: str, words: Sequence[str] = ()) -> str:
        """Shows the thread back to this message. Returns the key of its row that best matches `words`."""
        await self._loaded()
        while not (turn := self._turn_with(message_id)):
            if not self._thread_model.has_older:
                raise NotFound("That message is not in this chat any more.", 404)
            await self._thread_model.load_older()
        self._transcript.window.reveal(message_id)
        self._thread_model.notify()
        return await asyncio.to_thread(self._passages.best_row, turn, message_id, words)

    def _turn_with(self, message_id: str) -> Turn | None:
        return next((turn for turn in self._thread_model.turns if message_id in turn.order), None)

    async def _loaded(self) -> None:
        async with aclosing(self._thread_model.changes()) as changes:
            async for _ in changes:
                if self._thread_model.loaded or not self._thread_model.thread_id:
                    return
                if self._thread_model.problem:
                    raise self._thread_model.problem

    async def _rendered_turns(self) -> list[Turn]:
        turns = await self._all_turns()
        await asyncio.to_thread(lambda: [self._passages.of(turn) for turn in turns])
        return turns

    async def _all_turns(self) -> list[Turn]:
        """Older turns do not change, so they are fetched once. The first loaded turn may lack its start."""
        loaded = self._thread_model.turns[:]
        if not self._thread_model.has_older:
            return loaded
        if self._place_of(loaded) is None:
            self._whole = (
                await load_whole(self._hub, await self._thread_model.connect(), self._thread_model.thread_id)
            ).turns
        place = self._place_of(loaded)
        if place is None:
            return self._whole
        return self._whole[:place] + loaded if loaded[0].prompt else self._whole[: place + 1] + loaded[1:]

    def _place_of(self, loaded: Sequence[Turn]) -> int | None:
        first = loaded[0].order[0] if loaded and loaded[0].order else ""
        return next((index for index, turn in enumerate(self._whole) if first in turn.messages), None)
