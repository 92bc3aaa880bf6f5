"""What the user can do with a turn."""

import reflex as rx

from chat_app.runs.rerun import rerun
from chat_app.services import get_services
from chat_app.state.access import backend_of, handler
from chat_app.state.clipboard import copy
from chat_app.state.live import viewer_of
from chat_app.state.options import choices_of


class Turns(rx.State):
    @handler
    async def retry(self) -> None:
        watch = (await viewer_of(self)).watch
        await rerun(get_services().dispatcher, await backend_of(self), watch, await choices_of(self))

    @handler
    async def copy_block(self, row_key: str, block: int) -> None:
        await copy(self, await (await viewer_of(self)).block_source(row_key, block))
