"""The server's end of the browser's outbox (js/outbox.js), which delivers messages, answers and decisions."""

import asyncio
from dataclasses import dataclass
from typing import Any

import msgspec
import reflex as rx

from chat_app.backends.errors import BackendError
from chat_app.fold.turn import Turn
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler
from chat_app.state.changes import assign
from chat_app.state.chat import Chat
from chat_app.state.commands import compact, is_compact
from chat_app.state.composer import Composer
from chat_app.state.notices import notify
from chat_app.state.options import choices_of, remember
from chat_app.storage.database import DatabaseError
from chat_app.threads.answers import answer
from chat_app.threads.sending import Id, Message, checked_text


class Answer(msgspec.Struct):
    thread: Id
    question: str
    entries: dict[str, list[str]]


@dataclass(frozen=True)
class Receipt:
    """Until it has one, the browser keeps the item. With an `error`, the item goes back to where it was typed."""

    id: str = ""
    error: str = ""
    started: bool = False  # a queued message, a command and an answer get no row
    number: int = 0


class Outbox(rx.State):
    receipt: rx.Field[Receipt] = rx.field(default_factory=Receipt)

    @handler
    async def deliver(self, item: dict[str, Any]) -> None:
        """An item may come more than once, and for a thread that is no longer the open one."""
        error, started, thread_id = "Threadfold could not send this message. Its log says why.", False, ""
        try:
            if "question" in item:
                await _deliver_answer(self, msgspec.convert(item, Answer))
            else:
                message = msgspec.convert(item, Message)
                await _show_sending_to(self, thread_id := message.thread)
                started = await _deliver_message(self, message)
            error = ""
        except (msgspec.ValidationError, UnicodeError):
            error = "This message cannot be sent as it is."
        except DatabaseError as failure:
            error = f"The agent is busy, and the message could not be queued: {failure}"
        except BackendError as refusal:
            error = str(refusal)
        finally:
            async with self:
                self.receipt = Receipt(str(item.get("id"))[:64], error, started, self.receipt.number + 1)
            if started:
                await _until_shown(self, thread_id)
            await _show_sending_to(self, "")


async def _deliver_message(state: rx.State, message: Message) -> bool:
    thread_id = "" if message.is_first else message.thread
    choices = await choices_of(state, thread_id)
    if not message.files and await is_compact(state, message.text):
        await compact(state, thread_id, choices)
        return False
    started = await get_services().sender.send(await backend_of(state), message, choices)
    # The user may have picked again meanwhile.
    await remember(state, message.thread, await choices_of(state, thread_id) if thread_id else choices)
    return started


async def _deliver_answer(state: rx.State, given: Answer) -> None:
    checked_text("".join(value for values in given.entries.values() for value in values))
    services, backend = get_services(), await backend_of(state)
    try:
        thread_model = await services.open_threads.current(backend, given.thread)
        thread_model.refresh_soon()  # another tab may have answered first
        turn, choices = thread_model.turns[-1] if thread_model.turns else Turn(), await choices_of(state, given.thread)
        await answer(services.dispatcher, backend, given.thread, turn, given.question, given.entries, choices)
    except BackendError as refusal:
        async with state:
            is_out_of_sight = (await state.get_state(Chat)).thread != given.thread
        if is_out_of_sight:
            await notify(state, f"Your answer in another chat was not sent: {refusal}")
        raise


async def _show_sending_to(state: rx.State, thread_id: str) -> None:
    async with state:
        assign(await state.get_state(Composer), sending_to=thread_id)


async def _until_shown(state: rx.State, thread_id: str) -> None:
    """Keeps Stop on the page while a first message's chat opens and shows its run."""
    for _ in range(60):
        await asyncio.sleep(0.05)
        async with state:
            chat = await state.get_state(Chat)
            if chat.thread and (chat.thread != thread_id or chat.phase != "loading"):
                return
