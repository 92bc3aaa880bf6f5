"""The tab's open replay. It lies over the transcript as a modal dialog, so any click on a row is meant for it."""

import reflex as rx

from chat_app.state.access import user_of
from chat_app.views.player import Player


class Playing(rx.State):
    _player: Player | None = None
    _user_id: str = ""


async def player_of(state: rx.State) -> Player | None:
    user = await user_of(state)
    async with state:
        playing = await state.get_state(Playing)
        player, owner = playing._player, playing._user_id
    return player if player and not player.closed and owner == user.id else None
