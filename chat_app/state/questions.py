"""Answering the agent's question."""

import time
import uuid

import reflex as rx

from chat_app.bridge.backend import RunRequest
from chat_app.bridge.deerflow import answer_body
from chat_app.bridge.errors import BackendError
from chat_app.bridge.questions import read_answer
from chat_app.fold.messages import Prompt, Question
from chat_app.fold.turn import Turn
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler
from chat_app.state.composer import checked_text
from chat_app.state.live import viewer_of
from chat_app.state.options import choices_of


class Questions(rx.State):
    sending: rx.Field[str] = rx.field("")  # the question whose answer is on its way

    @handler
    async def answer(self, question_id: str, entries: dict[str, list[str]]) -> None:
        watch = (await viewer_of(self)).watch
        message_id, question = _open_question(watch.turns, question_id)
        text, option_id = read_answer(question, entries)
        prompt = Prompt(message_id, checked_text(text), answers=question.id, at=time.time())

        async def prepare() -> RunRequest:
            return RunRequest(prompt, await choices_of(self, watch.thread_id), answer_body(prompt, question, option_id))

        async with self:
            self.sending = question_id
        try:
            await get_services().dispatcher.send(await backend_of(self), watch.thread_id, prompt.id, prepare)
        finally:
            watch.refresh_soon()  # another tab may have answered first
            async with self:
                self.sending = ""


def _open_question(turns: list[Turn], question_id: str) -> tuple[str, Question]:
    """With the id of the message that answers it. Every tab derives the same one, so only one answer runs."""
    reply = turns[-1].last_reply if turns and not turns[-1].active else None
    for call in reply.calls if reply else ():
        if reply and call.result and (question := call.result.question) and question.id == question_id:
            return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{reply.id}/{question.id}")), question
    raise BackendError("This question has already been answered.")
