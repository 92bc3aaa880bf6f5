"""Follows the thread, decides what the panel shows, and paces that into frames."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from msgspec.structs import replace

from chat_app.backends.errors import BackendError
from chat_app.backends.files import Files
from chat_app.backends.parts import required
from chat_app.fold.text import joined
from chat_app.render.files.document import FileChange
from chat_app.render.files.paths import absolute
from chat_app.render.files.writes import Write, being_written, newest_first, write_of_step
from chat_app.render.transcript.turns import RenderOptions
from chat_app.threads.model import ThreadModel
from chat_app.views.feed import Patch
from chat_app.views.panel.choice import Choice
from chat_app.views.panel.content import Content, Fetched, draft_of, stored
from chat_app.views.panel.file_list import FileList
from chat_app.views.panel.preview import Preview, Shown

FRAME_SECONDS = 1 / 15
# While a run streams, the panel rests this many times as long as it worked, within a limit.
REST_FACTOR, MAX_REST_SECONDS = 4, 0.5


class PanelView:
    def __init__(self, thread_model: ThreadModel, options: RenderOptions, choice: Choice) -> None:
        self.thread_model = thread_model
        self.choice = choice
        self.offer = ""  # the write that the closed panel would open for
        self.in_full = ""  # the one long file that the reader asked for whole
        self.preview = Preview(options.urls, thread_model.notify)
        self.feed = self.preview.feed
        self._shows_drafts = options.show_details  # a draft is a tool's argument
        self._files: Files | None = None
        self._list = FileList(thread_model)
        self._file = Fetched[Content](thread_model.notify)
        self._changes = Fetched[list[FileChange]](thread_model.notify)
        self._content = Content()
        self._draft: tuple[object, Content | None] = (None, None)
        self._shown_path = ""
        self._followed = ""
        self._was_running = False
        self._reloads = 0

    @property
    def text(self) -> str:
        return joined(self._content.text or ())

    def choose(self, **changes: Any) -> None:
        self.choice = replace(self.choice, **changes)
        self.thread_model.notify()

    def pick(self, path: str, step: str = "") -> None:
        write = write_of_step(self.thread_model.turns, step) if step else None
        mode = "diff" if write and write.is_edit else "preview"
        self._reloads += 1
        self.choose(open=True, path=absolute(path), step=step, run="", mode=mode, follows=False)

    def reload(self) -> None:
        self._reloads += 1
        self.thread_model.notify()

    def resend(self) -> None:
        self.feed.resend()
        self.thread_model.notify()

    async def frames(self) -> AsyncGenerator[Patch]:
        """After each change of the thread or the choice."""
        try:
            async with aclosing(self.thread_model.changes()) as changes:
                async for _ in changes:
                    await self.feed.ready()
                    began = time.monotonic()
                    self._follow_thread()
                    await self._draw(self.choice)
                    yield self.preview.take_patch()
                    if self._is_running:
                        worked = time.monotonic() - began
                        await asyncio.sleep(max(FRAME_SECONDS, min(MAX_REST_SECONDS, REST_FACTOR * worked)))
        finally:
            self._list.close()
            self._let_go()

    @property
    def _is_running(self) -> bool:
        return bool(turns := self.thread_model.turns) and turns[-1].active

    def _follow_thread(self) -> None:
        thread_model, choice = self.thread_model, self.choice
        if (files := self._list.updated(choice.files, choice.open)) != choice.files:
            choice = replace(choice, files=files)
        write = being_written(thread_model.turns[-1]) if choice.follows and thread_model.turns else None
        if write and write.key != self._followed:
            self._followed = write.key
            choice = replace(choice, path=write.path, mode=choice.mode if write.path == choice.path else "preview")
        if (
            self._was_running
            and not self._is_running
            and thread_model.turns
            and any(newest_first(thread_model.turns[-1]))
        ):
            self.preview.reload_page()  # the files beside it may have changed
        self._was_running = self._is_running
        if choice.open or not choice.follows or not self._is_running:
            self.offer = ""
        elif write:
            self.offer = self.offer or write.key
        self.choice = choice

    async def _draw(self, choice: Choice) -> None:
        try:
            if not choice.open or not (choice.path or choice.run):
                self._let_go()
            elif choice.run:
                await self._draw_changes(choice.run)
            else:
                await self._draw_file(choice)
        except BackendError as error:
            self.preview.clear(Shown("nothing", note=str(error)))

    async def _draw_changes(self, run_id: str) -> None:
        async def fetch() -> list[FileChange]:
            return await required((await self.thread_model.connect()).changes).of_run(
                self.thread_model.thread_id, run_id
            )

        self._shown_path = ""
        changes = self._changes.get(run_id, (self._reloads, self.thread_model.refreshes), fetch)
        if isinstance(changes, list):
            await self.preview.draw_changes(run_id, changes)
        else:
            self.preview.clear(Shown("nothing", note=str(changes)) if changes else Shown())

    async def _draw_file(self, choice: Choice) -> None:
        path, turns = choice.path, self.thread_model.turns
        files = self._files = self._files or await self._connected_files()
        latest = next((each for each in newest_first(turns[-1]) if each.path == path), None) if turns else None
        asked = write_of_step(turns, choice.step) if choice.step else None
        if asked and asked.failed:
            content = await self._draft_of(asked) if not asked.is_edit else None
        else:
            is_draft = latest and (self._is_running or latest.pending) and choice.mode != "edit"
            content = await self._draft_of(latest) if latest and is_draft else None
        if content:
            self._file.forget()
        else:
            answered = latest and (latest.key, latest.pending)
            occasion = (self._reloads, self.thread_model.refreshes, self._is_running, answered)
            answer = self._file.get(path, occasion, lambda: self._fetch(path))
            content = Content(note=str(answer)) if isinstance(answer, BackendError) else answer
        if content:
            write = asked or latest
            edit = write if write and write.is_edit and self._shows_drafts else None
            self._content, self._shown_path = content, path
            await self.preview.draw_file(files, path, content, choice.mode, edit)
        elif path != self._shown_path:  # a draft stays until the stored file has come
            self.preview.clear(Shown())

    async def _fetch(self, path: str) -> Content:
        self._files = await self._connected_files()
        return await stored(self._files, path, path == self.in_full)

    async def _connected_files(self) -> Files:
        return required((await self.thread_model.connect()).files)(self.thread_model.thread_id)

    async def _draft_of(self, write: Write) -> Content | None:
        if not self._shows_drafts:
            return None
        if not write.is_edit and not write.appends:
            return draft_of(write)
        # A replay costs as much as the file, so it is done once for each stage of the call.
        stage = (write.key, write.streaming, write.pending)
        if stage != self._draft[0]:
            self._draft = stage, await asyncio.to_thread(draft_of, write)
        return self._draft[1]

    def _let_go(self) -> None:
        self._file.forget()
        self._changes.forget()
        self._content, self._draft, self._shown_path = Content(), (None, None), ""
        self.preview.clear(Shown())
