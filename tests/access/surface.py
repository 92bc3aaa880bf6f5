"""Everything that a client can call, found in the app itself, with arguments made from the type hints."""

import inspect
import itertools
import typing

import msgspec.inspect as mi
import reflex as rx

import chat_app.chat_app  # noqa: F401 (defines every state)
from chat_app.web.app import ROUTES

MOST_CALLS = 25  # of one handler or route

# Reflex's own. They touch only the tab's state, which is out of reach without the tab's login.
BUILT_IN = {
    "hydrate",
    "hydrate_and_load",
    "set_is_hydrated",
    "on_load_internal",
    "update_vars_internal",
    "handle_frontend_exception",
    "setvar",
}


def states(state=rx.State):
    yield state
    for child in sorted(state.get_substates(), key=lambda each: each.get_name()):
        yield from states(child)


def handlers():
    return [(state, name, each.fn) for state in states() for name, each in state.event_handlers.items()]


def is_built_in(name, function):
    return name in BUILT_IN and function.__module__.startswith("reflex")


def routes():
    return [(method, route) for route in ROUTES for method in sorted(route.methods - {"HEAD"})]


def calls_of(function, ids):
    """`ids` maps a word, such as "thread", to the values for a parameter that has the word in its name."""
    hints = typing.get_type_hints(function, include_extras=True) if function.__module__.startswith("chat_app") else {}
    parameters = list(inspect.signature(function).parameters)[1:]
    return combinations({name: _values(name, mi.type_info(hints.get(name, str)), ids) for name in parameters})


def paths_of(route, ids):
    names = {name: strings(name, ids) for name in route.param_convertors}
    return [route.path_format.format(**values).replace("//", "/") for values in combinations(names)]


def strings(name, ids):
    return next((values for word, values in ids.items() if word in name), [*itertools.chain(*ids.values())])


def combinations(choices):
    every = [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]
    return every[:: -(-len(every) // MOST_CALLS)]


def _values(name, kind, ids):
    match kind:
        case mi.StrType() | mi.AnyType():
            return strings(name, ids)
        case mi.IntType() | mi.FloatType():
            return [0, 1]
        case mi.BoolType():
            return [True, False]
        case mi.NoneType():
            return [None]
        case mi.LiteralType():
            return list(kind.values)
        case mi.EnumType():
            return [each.value for each in kind.cls]
        case mi.Metadata():
            return _values(name, kind.type, ids)
        case mi.UnionType():
            return [value for each in kind.types for value in _values(name, each, ids)]
        case mi.CollectionType():
            return [_values(name, kind.item_type, ids)]
        case mi.DictType(value_type=mi.AnyType()):
            # The hint says nothing of the keys, so these are the keys of a message and of an answer.
            message = {"id": ["new-message", *ids["message"]], "thread": ids["thread"], "is_first": [False, True]}
            answer = {"thread": ids["thread"], "question": ids["message"], "entries": [{"text": ["Hello"]}]}
            return combinations(message | {"text": ["Hello"]}) + combinations(answer)
        case mi.DictType():
            return [{"key": _values(name, kind.value_type, ids)[0]}]
        case mi.StructType() | mi.DataclassType() | mi.TypedDictType():
            return combinations({field.name: _values(field.name, field.type, ids) for field in kind.fields})
    raise NotImplementedError(f"Add a case that makes values for {name}: {kind}")
