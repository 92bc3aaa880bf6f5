"""The Skills and Tools sections of the settings."""

from typing import Literal

import reflex as rx

from chat_app.backends import parts
from chat_app.backends.errors import BackendError
from chat_app.backends.parts import Switch
from chat_app.state.access import backend_of, handler
from chat_app.state.changes import assign

Kind = Literal["skills", "tools"]


class Switches(rx.State):
    """One list at a time, since the dialog shows one section."""

    kind: rx.Field[str] = rx.field("")  # empty while it loads
    public: rx.Field[tuple[Switch, ...]] = rx.field(())
    custom: rx.Field[tuple[Switch, ...]] = rx.field(())
    problem: rx.Field[str] = rx.field("")
    _wanted: str = ""

    @handler
    async def load(self, kind: Kind) -> None:
        async with self:
            self._wanted = kind
        await _show(self, kind)

    @handler
    async def turn(self, kind: Kind, name: str, enabled: bool) -> None:
        problem = ""
        try:
            await (await _part(self, kind)).turn(name, enabled)
        except BackendError as error:
            problem = "Only an administrator can change this." if error.status == 403 else str(error)
        await _show(self, kind, problem)


async def _part(state: Switches, kind: Kind) -> parts.Switches:
    backend = await backend_of(state)
    return parts.required(backend.skills if kind == "skills" else backend.tools)


async def _show(state: Switches, kind: Kind, problem: str = "") -> None:
    try:
        found = await (await _part(state, kind)).switches()
    except BackendError as error:
        found, problem = (), "Only an administrator can see and change this." if error.status == 403 else str(error)
    public, custom = (tuple(each for each in found if each.is_custom == wanted) for wanted in (False, True))
    async with state:
        if state._wanted == kind:
            assign(state, kind=kind, public=public, custom=custom, problem=problem)
