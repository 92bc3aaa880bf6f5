"""The file panel's JavaScript components, as Python sees them."""

from typing import Any

import reflex as rx
from reflex.event import no_args_event_spec, passthrough_event_spec

from chat_app.components.js import module


class AcceptOffer(rx.Component):
    library, tag = module("panel.jsx"), "AcceptOffer"
    offer: rx.Var[str]
    on_accept: rx.EventHandler[passthrough_event_spec(str)]


class Pane(rx.Component):
    library, tag = module("panel.jsx"), "Pane"
    label: rx.Var[str]
    resize_label: rx.Var[str]
    asked: rx.Var[bool]
    on_close: rx.EventHandler[no_args_event_spec]
    on_return: rx.EventHandler[no_args_event_spec]


class PageFrame(rx.Component):
    library, tag = module("page.jsx"), "PageFrame"
    source: rx.Var[str]
    file: rx.Var[str]
    label: rx.Var[str]
    growing: rx.Var[bool]
    words: rx.Var[Any]


class FileEditor(rx.Component):
    library, tag = module("panel.jsx"), "FileEditor"
    file: rx.Var[str]
    source: rx.Var[str]
    version: rx.Var[str]
    locked: rx.Var[str]
    words: rx.Var[Any]
    on_saved: rx.EventHandler[no_args_event_spec]
    on_done: rx.EventHandler[no_args_event_spec]


class WhileEdited(rx.Component):
    library, tag = module("panel.jsx"), "WhileEdited"
    file: rx.Var[str]
