"""A form that keeps what was typed into it."""

import reflex as rx
from reflex.event import passthrough_event_spec

from chat_app.components.js import module


class KeptForm(rx.Component):
    """Its entries outlast scrolling away and reloading. `on_send` gets the values of each field by name."""

    library, tag = module("forms.jsx"), "KeptForm"
    name: rx.Var[str]
    on_send: rx.EventHandler[passthrough_event_spec(dict[str, list[str]])]
