"""The backend's record of what each run changed. It is asked for once the end of that run is in view."""

import asyncio
from contextlib import suppress

import reflex as rx

from chat_app.backends.errors import BackendError
from chat_app.backends.parts import required
from chat_app.render.rows import Edits
from chat_app.render.transcript.edits import edits_of
from chat_app.state.access import backend_of, handler
from chat_app.state.open_chat import transcript_of
from chat_app.threads.model import SECOND_LOOK_SECONDS

MOST_RUNS = 50


class Recorded(rx.State):
    edits: rx.Field[dict[str, Edits]] = rx.field(default_factory=dict)  # by run

    @handler
    async def load(self, run_id: str) -> None:
        with suppress(BackendError):  # nobody asked for it
            thread_model = (await transcript_of(self)).thread_model
            if thread_model.turns and (thread_model.turns[-1].run_id, thread_model.turns[-1].status) == (
                run_id,
                "stopped",
            ):
                await asyncio.sleep(SECOND_LOOK_SECONDS)  # it shows as stopped before it has wound down
            files = await required((await backend_of(self)).changes).of_run(thread_model.thread_id, run_id, diffs=False)
            added, removed = sum(each.added for each in files), sum(each.removed for each in files)
            edits = edits_of([each.path for each in files], added, removed)
            async with self:
                self.edits = dict([*self.get_value("edits").items(), (run_id, edits)][-MOST_RUNS:])
