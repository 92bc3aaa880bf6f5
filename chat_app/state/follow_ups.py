"""What may come next in the open thread: the messages that the user queued, or the agent's suggestions."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import dataclass

import reflex as rx

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError
from chat_app.backends.parts import required
from chat_app.fold.text import joined
from chat_app.fold.turn import Turn
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler, user_of
from chat_app.state.changes import assign
from chat_app.state.open_chat import thread_in_url
from chat_app.state.options import choices_of, offers
from chat_app.state.replies import replying
from chat_app.storage.database import DatabaseError
from chat_app.threads.queue import ThreadQueue
from chat_app.threads.queue_store import FollowUp
from chat_app.threads.sending import checked_text
from chat_app.threads.stages import last_turns
from chat_app.views.transcript import TranscriptView

PREVIEW_CHARS = 300


@dataclass(frozen=True)
class Queued:
    id: str
    text: str
    files: str
    editing: bool
    problem: str


class FollowUps(rx.State):
    queued: rx.Field[tuple[Queued, ...]] = rx.field(())
    suggestions: rx.Field[tuple[str, ...]] = rx.field(())
    # Their line is kept free from the start of a run, so that the answer does not move when they come.
    expects_suggestions: rx.Field[bool] = rx.field(False)

    @handler
    async def edit(self, message_id: str, editing: bool) -> None:
        queue, backend = await _open_queue(self)
        await queue.edit(backend, message_id, editing)

    @handler
    async def save(self, message_id: str, ticket: str, entries: dict[str, list[str]]) -> None:
        async with replying(self, ticket):
            queue, backend = await _open_queue(self)
            await queue.edit(backend, message_id, False, checked_text("".join(entries.get("text", ()))))

    @handler
    async def remove(self, message_id: str) -> None:
        queue, backend = await _open_queue(self)
        await queue.remove(backend, message_id)

    @handler
    async def send_now(self, message_id: str) -> None:
        queue, backend = await _open_queue(self)
        await queue.send_now(backend, message_id)


async def _open_queue(state: rx.State) -> tuple[ThreadQueue, Backend]:
    backend = await backend_of(state)
    return get_services().queues.of(backend.user.id, thread_in_url(state)), backend


async def show_queue(state: rx.State, transcript: TranscriptView) -> None:
    await _show(state, queued=())
    thread_model, stale = transcript.thread_model, asyncio.Event()
    queue = get_services().queues.of((await user_of(state)).id, thread_model.thread_id)

    async def notice_turns() -> None:
        async with aclosing(last_turns(thread_model)) as turns:
            async for _ in turns:
                stale.set()

    if not thread_model.thread_id:
        stale.set()
    queue.listeners.add(stale.set)
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(notice_turns())
            while await stale.wait():
                stale.clear()
                with suppress(BackendError, DatabaseError):
                    queued = await queue.store.follow_ups() if thread_model.loaded else []
                    await _show(state, queued=tuple(map(_queued, queued)))
                    backend = await backend_of(state)
                    await get_services().queues.resume(backend)
                    if queued:  # a retry, an approval or another client may have set the thread going again
                        queue.wake(backend)
    finally:
        queue.listeners.discard(stale.set)


async def suggest(state: rx.State, transcript: TranscriptView) -> None:
    await _show(state, suggestions=(), expects_suggestions=False)
    watched, asking = False, None
    async with asyncio.TaskGroup() as tasks, aclosing(last_turns(transcript.thread_model)) as turns:
        async for turn in turns:
            if asking:
                asking.cancel()
            active = bool(turn and turn.active)
            if (active or watched) and await offers(state, "suggestions"):
                await _show(state, suggestions=(), expects_suggestions=True)
                if turn and turn.status == "succeeded":
                    asking = tasks.create_task(_ask_for_suggestions(state, transcript.thread_model.thread_id, turn))
            elif asking:
                await _show(state, suggestions=())
            watched = active


async def _ask_for_suggestions(state: rx.State, thread_id: str, turn: Turn) -> None:
    async with state:
        has_queue = bool((await state.get_state(FollowUps)).queued)
    if has_queue or not (answer := turn.final_answer()):
        return
    question = turn.prompt.text if turn.prompt else ""
    with suppress(BackendError):
        backend, model = await backend_of(state), (await choices_of(state, thread_id)).model
        suggestions = await required(backend.suggestions).after(thread_id, question, joined(answer.text), model)
        await _show(state, suggestions=suggestions)


async def _show(state: rx.State, **values: object) -> None:
    async with state:
        assign(await state.get_state(FollowUps), **values)


def _queued(item: FollowUp) -> Queued:
    prompt = item.prompt
    text = prompt.text if item.editing else prompt.text[:PREVIEW_CHARS]
    return Queued(prompt.id, text, ", ".join(file.name for file in prompt.files), item.editing, item.problem)
