"""The run inspector: opens a run from the log or a file, and passes the controls on to its player."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import quote

import msgspec
import reflex as rx

from chat_app.backends.errors import BackendError
from chat_app.fold.events import Event
from chat_app.redaction import Redactor
from chat_app.redaction.disclosure import Disclosure
from chat_app.render.files.paths import FileUrls
from chat_app.render.replay.event_list import EventPage, Group
from chat_app.render.replay.timeline import Facts
from chat_app.render.replay.transcript import NoFiles
from chat_app.render.rows import Detail
from chat_app.render.transcript.turns import RenderOptions
from chat_app.runs.run_file import load_run
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler, page_task, user_of
from chat_app.state.changes import assign
from chat_app.state.open_chat import transcript_of
from chat_app.state.player import Playing, player_of
from chat_app.storage.database import DatabaseError
from chat_app.threads.inspection import logged_events
from chat_app.views.player import NO_PAYLOAD, Controls, Player
from chat_app.views.transcript import TranscriptView

MAX_FILTER_CHARS = 200

_players: dict[TranscriptView, Player] = {}


class Place(msgspec.Struct):
    """Where the reader is. The browser keeps it, since a new connection may begin with a new state."""

    thread_id: str
    run_id: str
    controls: Controls


class Inspector(rx.State):
    place: str = rx.SessionStorage("", name="threadfold:inspector")
    phase: rx.Field[str] = rx.field("")  # closed when empty; else loading, ready or failed
    problem: rx.Field[str] = rx.field("")
    export_url: rx.Field[str] = rx.field("")
    file_name: rx.Field[str] = rx.field("")
    cut_from: rx.Field[int] = rx.field(0)  # how many events a file had before it was cut off
    # The rest is the player's latest frame.
    rows_patch: rx.Field[tuple[Any, ...]] = rx.field(())
    bars_patch: rx.Field[tuple[Any, ...]] = rx.field(())
    facts: rx.Field[Facts] = rx.field(default_factory=Facts)
    position: rx.Field[int] = rx.field(0)
    total: rx.Field[int] = rx.field(0)
    now: rx.Field[float] = rx.field(0.0)
    time: rx.Field[str] = rx.field("")
    span: rx.Field[float] = rx.field(1.0)
    playing: rx.Field[bool] = rx.field(False)
    events: rx.Field[EventPage] = rx.field(default_factory=EventPage)
    payload_of: rx.Field[int] = rx.field(0)
    payload: rx.Field[Detail] = rx.field(default_factory=lambda: NO_PAYLOAD)

    @handler
    async def open(self, run_id: str) -> None:
        await _inspect(self, await transcript_of(self), run_id, Controls())

    @page_task
    async def show_file(self) -> None:
        settings = get_settings()
        if path := settings.replay_file:
            file = await asyncio.to_thread(load_run, path)
            cut_from = file.expected if len(file.events) < file.expected else 0
            redactor = Redactor(settings.redact)
            async with _opened(self, NoFiles(), redactor, None, file_name=path.name, cut_from=cut_from) as player:
                async for frame in player.frames(file.events):
                    await _show(self, player, phase="ready", **frame)

    @handler
    async def close(self) -> None:
        if player := await player_of(self):
            await _close(self, player)
        async with self:
            self.place = ""

    @handler
    async def confirm(self, name: Literal["rows", "bars"], seq: int) -> None:
        if player := await player_of(self):
            player.feeds[name].confirm(seq)

    @handler
    async def resend(self) -> None:
        if player := await player_of(self):
            player.resend()

    @handler
    async def seek(self, position: int) -> None:
        if player := await player_of(self):
            player.seek(position)

    @handler
    async def play_or_pause(self) -> None:
        if player := await player_of(self):
            player.play_or_pause()

    @handler
    async def pick_speed(self, speed: Literal["1", "4", "16"]) -> None:
        await _set(self, speed=int(speed))

    @handler
    async def pick_group(self, group: Group) -> None:
        await _set(self, group=group, page=None)

    @handler
    async def filter_events(self, text: str) -> None:
        await _set(self, text=text[:MAX_FILTER_CHARS], page=None)

    @handler
    async def turn_page(self, number: int) -> None:
        await _set(self, page=number)

    @handler
    async def pick_event(self, position: int) -> None:
        if player := await player_of(self):
            player.seek(position)
            player.set(payload_of=0 if player.controls.payload_of == position else position)


async def follow_the_thread(state: rx.State, transcript: TranscriptView) -> None:
    """Goes on after a reconnection, and closes with the thread: a task that a click started would outlive the tab."""
    try:
        async with state:
            inspector = await state.get_state(Inspector)
            place = _read_place(inspector.place)
            if not place or place.thread_id != transcript.thread_model.thread_id:
                place = None
                assign(inspector, place="")
        if place:
            await _inspect(state, transcript, place.run_id, replace(place.controls, playing=False))
        await asyncio.Event().wait()
    finally:
        if player := _players.get(transcript):
            player.close()


def _read_place(stored: str) -> Place | None:
    try:
        return msgspec.json.decode(stored.encode(), type=Place)
    except msgspec.DecodeError:
        return None


async def _inspect(state: rx.State, transcript: TranscriptView, run_id: str, controls: Controls) -> None:
    backend, thread_id = await backend_of(state), transcript.thread_model.thread_id
    settings, log = get_settings(), get_services().hub.log

    async def more(after: int) -> Sequence[Event]:
        return (await log.events(run_id, after))[0]

    url = f"{settings.base_path}/runs/{quote(thread_id, safe='')}/{quote(run_id, safe='')}.jsonl"
    urls = FileUrls(settings.base_path, thread_id)
    async with _opened(state, urls, get_services().connection.redactor, transcript, export_url=url) as player:
        player.controls = controls
        try:
            async for frame in player.frames(await logged_events(log, backend, thread_id, run_id), more):
                place = msgspec.json.encode(Place(thread_id, run_id, player.controls)).decode()
                await _show(state, player, phase="ready", place=place, **frame)
        except (BackendError, DatabaseError) as error:
            await _show(state, player, phase="failed", problem=str(error))
            await player.until_closed()


@asynccontextmanager
async def _opened(
    state: rx.State, urls: FileUrls, redactor: Redactor, transcript: TranscriptView | None, **about: Any
) -> AsyncIterator[Player]:
    details, user = get_settings().tool_details, await user_of(state)
    player = Player(RenderOptions(urls, details), Disclosure(redactor, details))
    try:
        async with state:
            playing = await state.get_state(Playing)
            if playing._player:
                playing._player.close()
            playing._player, playing._user_id = player, user.id
            assign(await state.get_state(Inspector), phase="loading", **about)
            if transcript:
                _players[transcript] = player
                if transcript.closed:
                    player.close()
        yield player
    finally:
        if transcript and _players.get(transcript) is player:
            del _players[transcript]
        await _close(state, player)


async def _close(state: rx.State, player: Player) -> None:
    player.close()
    async with state:
        playing, inspector = await state.get_state(Playing), await state.get_state(Inspector)
        if playing._player is player:
            # The tab's state outlives the tab, so it must not hold on to the run.
            playing._player = None
            if not inspector.file_name:
                place = inspector.place
                inspector.reset()
                inspector.place = place


async def _show(state: rx.State, player: Player, **values: Any) -> None:
    async with state:
        if not player.closed:
            assign(await state.get_state(Inspector), **values)


async def _set(inspector: Inspector, **controls: Any) -> None:
    if player := await player_of(inspector):
        player.set(**controls)
