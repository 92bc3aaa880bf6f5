"""What the backend offers, and what the user has picked from it."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import replace

import msgspec
import reflex as rx

from chat_app.backends.base import DEFAULT_MODE, MODES, Choices, Model, Starter
from chat_app.backends.errors import BackendError
from chat_app.backends.parts import Offer
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler, page_task, user_of
from chat_app.state.changes import assign
from chat_app.state.open_chat import thread_in_url
from chat_app.storage.database import DatabaseError
from chat_app.threads.queue_store import QueueStore
from chat_app.views.transcript import TranscriptView

RETRY_SECONDS = 2
LOOK_SECONDS = 0.25
MAX_NAME = 200
EFFORTS = ("minimal", "low", "medium", "high")


class Options(rx.State):
    models: rx.Field[tuple[Model, ...]] = rx.field(())
    agents: rx.Field[tuple[Offer, ...]] = rx.field(())
    supports: rx.Field[tuple[str, ...]] = rx.field(())
    demo: rx.Field[bool] = rx.field(False)
    starters: rx.Field[tuple[Starter, ...]] = rx.field(())
    max_message_bytes: rx.Field[int] = rx.field(0)
    problem: rx.Field[str] = rx.field("")
    picked: rx.Field[Choices] = rx.field(default_factory=Choices)
    takes_effort: rx.Field[bool] = rx.field(False)
    bound_model: rx.Field[str] = rx.field("")  # where a thread must stay with the graph that it began with
    last_picked: str = rx.LocalStorage("", name="threadfold:choices")  # where a new chat starts from
    _picked_for: str | None = None  # the thread that `picked` belongs to

    @page_task
    async def load(self) -> None:
        async with self:
            assign(self, max_message_bytes=get_settings().max_message_bytes)
        while True:
            try:
                backend = await get_services().connection.examined(await user_of(self))
                profile = await backend.runner.profile()
                break
            except BackendError as error:
                async with self:
                    assign(self, problem=str(error))
            await asyncio.sleep(RETRY_SECONDS)
        async with self:
            supports = backend.features
            assign(
                self, models=profile.models, supports=supports, demo=profile.demo, starters=profile.starters, problem=""
            )
        await _pick(self)
        if backend.agents:
            with suppress(BackendError):
                agents = await backend.agents.offers()
                async with self:
                    assign(self, agents=agents)

    @handler
    async def pick_model(self, name: str) -> None:
        await _pick(self, model=name[:MAX_NAME])

    @handler
    async def pick_mode(self, name: str) -> None:
        await _pick(self, mode=name)

    @handler
    async def pick_effort(self, name: str) -> None:
        await _pick(self, effort=name)

    @handler
    async def pick_agent(self, name: str) -> None:
        model = next((agent.model for agent in self.agents if agent.name == name), "")
        await _pick(self, agent=name[:MAX_NAME], **({"model": model} if model else {}))


async def show_bound_model(state: rx.State, transcript: TranscriptView) -> None:
    shown = None
    async with aclosing(transcript.thread_model.changes()) as changes:
        async for _ in changes:
            if (model := transcript.thread_model.values.model or "") != shown:
                async with state:
                    assign(await state.get_state(Options), bound_model=model)
            if shown := model:
                return
            await asyncio.sleep(LOOK_SECONDS)


async def choices_of(state: rx.State, thread_id: str | None = None) -> Choices:
    """For the open thread unless another is named. The new chat is the empty id."""
    thread_id = thread_in_url(state) if thread_id is None else thread_id
    async with state:
        options = await state.get_state(Options)
        models, last = options.get_value("models"), options.last_picked
        choices = options.get_value("picked") if options._picked_for == thread_id else None
    if thread_id and not choices:
        with suppress(DatabaseError):
            choices = await (await _queue_store(state, thread_id)).choices()
    if not choices:
        choices = _read_choices(last)
        with suppress(BackendError):
            if thread_id and (agents := (await backend_of(state)).agents):  # another client began it
                choices = replace(choices, agent=await agents.of_thread(thread_id))
    return _possible(choices, models)


async def remember(state: rx.State, thread_id: str, choices: Choices) -> None:
    with suppress(DatabaseError):
        await (await _queue_store(state, thread_id)).keep_choices(choices)


async def offers(state: rx.State, feature: str) -> bool:
    async with state:
        return feature in (await state.get_state(Options)).supports


async def _pick(options: Options, **changes: str) -> None:
    """Show the open thread's choices, with the user's `changes` if there are any."""
    thread_id = thread_in_url(options)
    loaded = await choices_of(options, thread_id)
    async with options:
        models = options.get_value("models")
        current = options.get_value("picked") if options._picked_for == thread_id else loaded
        choices = _possible(replace(current, **changes), models)
        takes_effort = any(model.takes_effort for model in models if model.name == choices.model)
        assign(options, picked=choices, takes_effort=takes_effort)
        options._picked_for = thread_id
        if changes:
            options.last_picked = msgspec.json.encode(choices).decode()
    if changes and thread_id:
        await (await backend_of(options)).threads.runs(thread_id)  # proves that the thread is the user's
        await remember(options, thread_id, choices)


async def _queue_store(state: rx.State, thread_id: str) -> QueueStore:
    return QueueStore(get_services().database, (await user_of(state)).id, thread_id)


def _read_choices(stored: str) -> Choices:
    """The browser's storage may hold anything."""
    try:
        return replace(msgspec.json.decode(stored, type=Choices), agent="")
    except (msgspec.DecodeError, TypeError):
        return Choices()


def _possible(choices: Choices, models: tuple[Model, ...]) -> Choices:
    """A remembered model may be gone. Until the backend has listed its models, it is taken on trust."""
    fallback = models[0] if models else Model(choices.model, "", thinks=True, takes_effort=True)
    model = next((each for each in models if each.name == choices.model), fallback)
    return replace(
        choices,
        model=model.name,
        thinks=model.thinks,
        mode=choices.mode if choices.mode in MODES else DEFAULT_MODE,
        effort=choices.effort if model.takes_effort and choices.effort in EFFORTS else "",
    )
