"""One tab's view of one thread: the rows that it shows, paced into frames."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing

from chat_app.fold.turn import Turn
from chat_app.render.transcript.turns import RenderOptions
from chat_app.render.transcript.window import RowWindow
from chat_app.threads.model import ThreadModel
from chat_app.views.feed import Patch, PatchFeed

FRAME_SECONDS = 1 / 25
# More text than this is rendered off the event loop.
INLINE_CHARS = 8000


class TranscriptView:
    def __init__(self, thread_model: ThreadModel, options: RenderOptions) -> None:
        self.thread_model = thread_model
        self.window = RowWindow(options)
        self.feed = PatchFeed()
        self.closed = False
        self._options = options
        self._rendering = asyncio.Lock()
        self._rendered_chars = 0

    @property
    def has_older(self) -> bool:
        return self.window.hidden_turns > 0 or self.thread_model.has_older

    async def patches(self) -> AsyncIterator[Patch]:
        """At once after a change, then at most once a frame."""
        async with aclosing(self.thread_model.changes()) as changes:
            async for _ in changes:
                await self.feed.ready()
                began = time.monotonic()
                yield (patch := await self._render())
                if patch and (turns := self.thread_model.turns) and turns[-1].active:
                    await asyncio.sleep(began + FRAME_SECONDS - time.monotonic())

    def close(self) -> None:
        """A tab's state outlives the tab, so let go of its rows now."""
        self.closed = True
        self.window = RowWindow(self._options)

    def resend(self) -> None:
        self.feed.resend()
        self.thread_model.notify()

    async def show_older(self) -> None:
        if not self.window.hidden_turns:
            await self.thread_model.load_older()
        async with self._rendering:
            self.window.reveal_more()
        self.thread_model.notify()

    async def toggle(self, key: str) -> None:
        async with self._rendering:
            self.window.toggle(key)
            found = self.window.subtask(key)
        self.thread_model.notify()
        if found and found[0].run_id:
            turn, call = found
            steps = await (await self.thread_model.connect()).threads.subtask_steps(
                self.thread_model.thread_id, turn.run_id, call.id
            )
            async with self._rendering:
                self.window.add_steps(turn, key, steps)
            self.thread_model.notify()

    async def block_source(self, row_key: str, block: int) -> str:
        async with self._rendering:
            return await asyncio.to_thread(self.window.block_source, row_key, block)

    async def _render(self) -> Patch:
        async with self._rendering:
            turns = self.thread_model.turns
            chars = _streamed_chars(turns[-1]) if turns else 0
            is_small = self.window.is_current(turns) and abs(chars - self._rendered_chars) < INLINE_CHARS
            self._rendered_chars = chars
            if is_small or not turns:
                ops = self.window.update(turns)
            else:
                ops = await asyncio.to_thread(self.window.update, turns)
        return self.feed.patch(self.thread_model.thread_id, self.window.rows, ops)


def _streamed_chars(turn: Turn) -> int:
    last = turn.last_reply
    return sum(map(len, last.text + last.reasoning)) if last else 0
