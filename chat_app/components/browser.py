"""The JavaScript components, as Python sees them."""

from typing import Any

import reflex as rx
from reflex.event import no_args_event_spec, passthrough_event_spec

from chat_app.components.js import module


class PatchFeed(rx.Component):
    library, tag = module("list.jsx"), "PatchFeed"
    name: rx.Var[str]
    source: rx.Var[Any]
    on_confirm: rx.EventHandler[passthrough_event_spec(int)]
    on_lost: rx.EventHandler[no_args_event_spec]


class RowList(rx.Component):
    library, tag = module("list.jsx"), "RowList"
    lib_dependencies = ["virtua@0.54.2"]
    name: rx.Var[str]
    view: rx.Var[Any]  # an `rx.memo` component that takes `row`
    label: rx.Var[str]
    follow: rx.Var[bool]
    has_older: rx.Var[bool]
    on_reach_start: rx.EventHandler[no_args_event_spec]


class Elapsed(rx.Component):
    library, tag = module("widgets.jsx"), "Elapsed"
    since: rx.Var[float]


class WhileDisconnected(rx.Component):
    library, tag = module("widgets.jsx"), "WhileDisconnected"


class Briefly(rx.Component):
    library, tag = module("widgets.jsx"), "Briefly"
    number: rx.Var[int]


class CopyOnChange(rx.Component):
    library, tag = module("widgets.jsx"), "CopyOnChange"
    source: rx.Var[Any]
