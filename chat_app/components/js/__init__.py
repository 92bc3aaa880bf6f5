"""Links the JavaScript in this folder into the build. All of it, since the files import one another."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import reflex as rx
from reflex_base.constants.state import FIELD_MARKER


def _link() -> dict[str, str]:
    return {file.name: rx.asset(file.name, shared=True).importable_path for file in Path(__file__).parent.glob("*.js*")}


# `rx.asset` inspects the whole stack, which under nested imports adds up to a fifth of the command's start.
with ThreadPoolExecutor() as _with_a_short_stack:
    _PATHS = _with_a_short_stack.submit(_link).result()


def module(file: str) -> str:
    return _PATHS[file]


def imported(file: str, name: str) -> rx.vars.FunctionVar:
    """A function that one of the files exports."""
    return rx.vars.FunctionStringVar.create(name, _var_data=rx.vars.VarData(imports={module(file): [name]}))


def address(state: type[rx.State], var: str) -> list[str]:
    """Where the browser keeps a state var, for `useEveryValue`."""
    return [state.get_full_name(), var + FIELD_MARKER]
