"""The file panel: its task beside the open thread, and its handlers."""

import posixpath
from collections import Counter
from contextlib import aclosing, suppress
from typing import Any

import reflex as rx

from chat_app.backends.errors import NotFound
from chat_app.render.files.paths import USER_DATA, FileUrls, absolute
from chat_app.render.rows import FileLink
from chat_app.render.transcript.turns import RenderOptions
from chat_app.settings import get_settings
from chat_app.state.access import handler
from chat_app.state.blocks import Action, act_on
from chat_app.state.changes import assign
from chat_app.state.clipboard import copy
from chat_app.state.open_chat import transcript_of
from chat_app.views.panel.choice import Choice, Mode, recalled, remembering
from chat_app.views.panel.preview import Shown
from chat_app.views.panel.view import PanelView
from chat_app.views.transcript import TranscriptView

MAX_PATH_CHARS = 4096
NO_FILE = FileLink("", "", "")


class PanelRows(rx.State):
    # Changes with every frame of a streamed file, so it stands alone in its state.
    patch: rx.Field[tuple[Any, ...]] = rx.field(())


class Panel(rx.State):
    open: rx.Field[bool] = rx.field(False)
    asked: rx.Field[bool] = rx.field(False)  # as opposed to having opened by itself
    offer: rx.Field[str] = rx.field("")
    files: rx.Field[tuple[FileLink, ...]] = rx.field(())
    file: rx.Field[FileLink] = rx.field(default_factory=lambda: NO_FILE)
    shown: rx.Field[Shown] = rx.field(default_factory=Shown)
    memory: str = rx.SessionStorage("", name="threadfold:panel")
    _view: PanelView | None = None

    @handler
    async def show(self, path: str, step: str) -> None:
        if 0 < len(path) <= MAX_PATH_CHARS:
            (await _view_of(self)).pick(path, step)

    @handler
    async def show_changes(self, run_id: str) -> None:
        (await _view_of(self)).choose(open=True, run=run_id, follows=False)

    @handler
    async def toggle(self) -> None:
        view = await _view_of(self)
        choice = view.choice
        if choice.open:
            view.choose(open=False, follows=False)
        elif path := choice.path or "".join(choice.files[-1:]):
            view.choose(open=True, path=absolute(path), run="")

    @handler
    async def close(self) -> None:
        (await _view_of(self)).choose(open=False, follows=False)

    @handler
    async def accept(self, offer: str) -> None:
        with suppress(NotFound):
            view = await _view_of(self)
            if offer and offer == view.offer and view.choice.follows:
                view.choose(open=True)

    @handler
    async def set_mode(self, mode: Mode) -> None:
        view = await _view_of(self)
        view.choose(mode=mode, follows=view.choice.follows and mode != "edit")
        view.reload()

    @handler
    async def allow_remote(self, allowed: bool) -> None:
        view = await _view_of(self)
        view.preview.remote_page = view.choice.path if allowed else ""
        view.reload()

    @handler
    async def load_rest(self) -> None:
        view = await _view_of(self)
        view.in_full = view.choice.path
        view.reload()

    @handler
    async def copy_text(self) -> None:
        await copy(self, (await _view_of(self)).text)

    @handler
    async def use_block(self, number: int, action: Action, label: str) -> Any:
        view = await _view_of(self)
        preview = view.preview
        return await act_on(self, preview.block_source(number), action, label, preview.resolver(view.choice.path))

    @handler
    async def reload(self) -> None:
        with suppress(NotFound):
            (await _view_of(self)).reload()

    @handler
    async def confirm(self, seq: int) -> None:
        with suppress(NotFound):
            (await _view_of(self)).feed.confirm(seq)

    @handler
    async def resend(self) -> None:
        with suppress(NotFound):  # the next view begins with a reset anyway
            (await _view_of(self)).resend()


async def _view_of(panel: Panel) -> PanelView:
    transcript = await transcript_of(panel)
    async with panel:
        view = panel._view
    if not view or view.thread_model is not transcript.thread_model:
        raise NotFound("This chat is not open any more. Reload the page.", 404)
    return view


async def keep_current(state: rx.State, transcript: TranscriptView) -> None:
    settings, thread_id = get_settings(), transcript.thread_model.thread_id
    urls = FileUrls(settings.base_path, thread_id)
    async with state:
        panel = await state.get_state(Panel)
        saved = recalled(panel.memory, thread_id)
        view = panel._view = PanelView(transcript.thread_model, RenderOptions(urls, settings.tool_details), saved)
        assign(panel, **_describe(saved, urls), shown=Shown(), offer="")
        assign(await state.get_state(PanelRows), patch=())
    told = (saved, Shown(), "")
    async with aclosing(view.frames()) as frames:
        async for patch in frames:
            choice, shown, offer = now = (view.choice, view.preview.shown, view.offer)
            if not patch and now == told:
                continue
            async with state:
                if patch:
                    (await state.get_state(PanelRows)).patch = patch
                if now != told:
                    panel = await state.get_state(Panel)
                    assign(panel, shown=shown, offer=offer)
                    if choice != told[0]:
                        assign(panel, **_describe(choice, urls), memory=remembering(panel.memory, thread_id, choice))
            told = now


def _describe(choice: Choice, urls: FileUrls) -> dict[str, Any]:
    paths = dict.fromkeys(absolute(path) for path in (*choice.files, choice.path) if path)
    names = Counter(map(posixpath.basename, paths))
    alike = {path: path.removeprefix(f"{USER_DATA}/") for path in paths if names[posixpath.basename(path)] > 1}
    links = {path: urls.link(path, alike.get(path, "")) for path in paths}
    return {
        "open": choice.open,
        "asked": not choice.follows,
        "files": tuple(links.values()),
        "file": NO_FILE if choice.run else links.get(choice.path, NO_FILE),
    }
