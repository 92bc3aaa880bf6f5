"""What the user can do with a turn."""

from contextlib import suppress
from typing import Any, Literal

import reflex as rx

from chat_app.backends.errors import BackendError, Conflict
from chat_app.backends.parts import Feedback, required
from chat_app.fold.turn import Turn
from chat_app.render.files.paths import FileUrls
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler
from chat_app.state.blocks import Action, act_on
from chat_app.state.clipboard import copy
from chat_app.state.open_chat import thread_in_url, transcript_of
from chat_app.state.options import choices_of, remember
from chat_app.state.player import player_of
from chat_app.state.replies import replying
from chat_app.threads.model import ThreadModel
from chat_app.threads.rerun import rerun
from chat_app.threads.sending import checked_text

BRANCH_SIGN = "↳ "  # tells a branch from its source in the list, in any language
MOVED_ON = "The chat has moved on, and only its last message can be run again."


class TurnActions(rx.State):
    ratings: rx.Field[dict[str, int]] = rx.field(default_factory=dict)  # by run
    branching: rx.Field[bool] = rx.field(False)

    @handler
    async def retry(self) -> None:
        thread_model = (await transcript_of(self)).thread_model
        await rerun(get_services().dispatcher, await backend_of(self), thread_model, await choices_of(self))

    @handler
    async def edit(self, row_key: str, ticket: str, text: str) -> None:
        async with replying(self, ticket):
            thread_model = (await transcript_of(self)).thread_model
            prompt = thread_model.turns[-1].prompt if thread_model.turns else None
            if not prompt or row_key.partition(":")[2] != prompt.id:
                raise Conflict(MOVED_ON, 409)
            if not text.strip() and not prompt.files:
                raise BackendError("The message is empty.")
            backend, choices = await backend_of(self), await choices_of(self)
            await rerun(get_services().dispatcher, backend, thread_model, choices, checked_text(text))

    @handler
    async def branch(self, turn_key: str) -> Any:
        thread_model, backend = (await transcript_of(self)).thread_model, await backend_of(self)
        choices = await choices_of(self)
        async with self:
            if self.branching:
                return None
            self.branching = True
        try:
            new_id = await required(backend.branches).create(
                thread_model.thread_id, _turn(thread_model, turn_key), choices.agent
            )
        finally:
            async with self:
                self.branching = False
        await remember(self, new_id, choices)
        if title := (thread_model.values.title or "").removeprefix(BRANCH_SIGN):
            with suppress(BackendError):  # the branch is there, whatever it is called
                await backend.threads.rename(new_id, BRANCH_SIGN + title)
        get_services().listings.of(backend.user.id).refresh_soon()
        return rx.redirect(f"/chat/{new_id}")

    @handler
    async def load_rating(self, run_id: str) -> None:
        with suppress(BackendError):  # nobody asked for it
            thread_id = (await transcript_of(self)).thread_model.thread_id
            await _show_rating(self, run_id, await (await _feedback(self)).rating(thread_id, run_id))

    @handler
    async def rate(self, run_id: str, rating: Literal[-1, 0, 1]) -> None:
        await (await _feedback(self)).rate((await transcript_of(self)).thread_model.thread_id, run_id, rating)
        await _show_rating(self, run_id, rating)

    @handler
    async def copy_answer(self, turn_key: str) -> None:
        if answer := _turn((await transcript_of(self)).thread_model, turn_key).final_answer():
            await copy(self, "".join(answer.text).strip("\n"))

    @handler
    async def use_block(self, row_key: str, block: int, action: Action, label: str) -> Any:
        source = await (await player_of(self) or await transcript_of(self)).block_source(row_key, block)
        urls = FileUrls(get_settings().base_path, thread_in_url(self))
        return await act_on(self, source, action, label, urls.resolve)


async def _feedback(state: rx.State) -> Feedback:
    return required((await backend_of(state)).feedback)


def _turn(thread_model: ThreadModel, key: str) -> Turn:
    if turn := next((turn for turn in reversed(thread_model.turns) if turn.key == key), None):
        return turn
    raise Conflict("That answer is not in this chat any more.", 409)


async def _show_rating(turns: TurnActions, run_id: str, rating: int) -> None:
    async with turns:
        if turns.ratings.get(run_id, 0) != rating:
            turns.ratings[run_id] = rating
