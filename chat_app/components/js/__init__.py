"""Links the JavaScript in this folder into the build. All of it, since the files import one another."""

from pathlib import Path

import reflex as rx
from reflex_base.constants.state import FIELD_MARKER

_PATHS = {file.name: rx.asset(file.name, shared=True).importable_path for file in Path(__file__).parent.glob("*.js*")}


def module(file: str) -> str:
    return _PATHS[file]


def imported(file: str, name: str) -> rx.vars.FunctionVar:
    """A function that one of the files exports."""
    return rx.vars.FunctionStringVar.create(name, _var_data=rx.vars.VarData(imports={module(file): [name]}))


def address(state: type[rx.State], var: str) -> list[str]:
    """Where the browser keeps a state var, for `useEveryValue`."""
    return [state.get_full_name(), var + FIELD_MARKER]
