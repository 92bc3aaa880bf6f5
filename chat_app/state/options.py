"""What the backend offers, and what the user has picked from it."""

import asyncio

import reflex as rx

from chat_app.bridge.backend import Choices, Model, Starter
from chat_app.bridge.deerflow import DEFAULT_MODE, MODES
from chat_app.bridge.errors import BackendError
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler, page_task
from chat_app.state.changes import assign

RETRY_SECONDS = 2


class Options(rx.State):
    models: rx.Field[tuple[Model, ...]] = rx.field(())
    supports: rx.Field[tuple[str, ...]] = rx.field(())
    demo: rx.Field[bool] = rx.field(False)
    starters: rx.Field[tuple[Starter, ...]] = rx.field(())
    max_message_bytes: rx.Field[int] = rx.field(0)
    problem: rx.Field[str] = rx.field("")
    model: str = rx.LocalStorage("", name="threadfold:model")
    mode: str = rx.LocalStorage(DEFAULT_MODE, name="threadfold:mode")

    @page_task
    async def load(self) -> None:
        async with self:
            assign(self, max_message_bytes=get_settings().max_message_bytes)
        while True:
            try:
                profile = await (await backend_of(self)).profile()
                break
            except BackendError as error:
                async with self:
                    assign(self, problem=str(error))
            await asyncio.sleep(RETRY_SECONDS)
        async with self:
            supports = tuple(sorted(profile.supports))
            assign(
                self, models=profile.models, supports=supports, demo=profile.demo, starters=profile.starters, problem=""
            )

    @handler
    async def pick_model(self, name: str) -> None:
        async with self:
            self.model = name[:200]

    @handler
    async def pick_mode(self, name: str) -> None:
        async with self:
            self.mode = name if name in MODES else DEFAULT_MODE


async def choices_of(state: rx.State) -> Choices:
    """The browser's storage may name a model that is gone, or anything else."""
    async with state:
        options = await state.get_state(Options)
        models, name, mode = options.get_value("models"), options.model, options.mode
    model = next((each for each in models if each.name == name), models[0] if models else Model("", ""))
    return Choices(model.name, mode if mode in MODES else DEFAULT_MODE)
