"""The form on an approval card."""

from itertools import count, takewhile
from typing import Any

import reflex as rx

from chat_app.bridge.errors import BackendError, Conflict
from chat_app.fold.decisions import REPLY, REPLY_AS_JSON, Decision
from chat_app.fold.turn import Turn
from chat_app.render.approvals import HIDDEN
from chat_app.runs.approvals import answer
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.state.access import backend_of, handler
from chat_app.state.composer import checked_text
from chat_app.state.live import viewer_of


class Approvals(rx.State):
    pause: rx.Field[str] = rx.field("")  # the card that the next two are about
    sending: rx.Field[bool] = rx.field(False)
    error: rx.Field[str] = rx.field("")

    @handler
    async def decide(self, form: dict[str, Any]) -> None:
        watch, pause, error = (await viewer_of(self)).watch, str(form.get("pause"))[:64], ""
        async with self:
            if self.sending and self.pause == pause:
                return
            self.pause, self.sending, self.error = pause, True, ""
        try:
            turn, backend = watch.turns[-1] if watch.turns else Turn(), await backend_of(self)
            await answer(get_services().dispatcher, backend, watch.thread_id, turn, pause, decisions_in(form))
        except Conflict:  # the card is about to close, so this shows as a notice
            watch.refresh_soon()
            raise
        except BackendError as refusal:
            error = str(refusal)
        finally:
            async with self:
                self.sending, self.error = False, error


def decisions_in(form: dict[str, Any]) -> list[Decision]:
    decisions = []
    for number in takewhile(lambda number: f"decision-{number}" in form, count()):
        kind = str(form[f"decision-{number}"])
        if kind == "edit" and not get_settings().tool_details:
            raise BackendError(HIDDEN)
        text = checked_text(str(form.get(f"{kind}-{number}") or ""))
        decisions.append(Decision(REPLY_AS_JSON if kind == REPLY and form.get(f"json-{number}") else kind, text))
    return decisions
