"""The agent's questions to the user, as the gateway describes them, and the words that answer them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from chat_app.bridge.errors import BackendError
from chat_app.fold.messages import Field, Option, Question

FIELD_KINDS = ("text", "textarea", "number", "select", "multi_select", "checkbox", "date")


def read_question(raw: Any) -> Question | None:
    """A request whose choices or fields make no sense can still be answered in words."""
    if not isinstance(raw, dict) or not raw.get("request_id"):
        return None
    mode = raw.get("input_mode")
    options = _options(raw.get("options")) if mode in ("single_choice", "choice_with_other") else ()
    fields = _fields(raw.get("fields")) if mode == "form" else ()
    return Question(
        id=str(raw["request_id"]),
        text=str(raw.get("question") or ""),
        source=str(raw.get("source") or ""),
        context=str(raw.get("context") or ""),
        takes_text=not fields and not (options and mode == "single_choice"),
        options=options,
        fields=fields,
    )


def read_answer(question: Question, entries: Mapping[str, Sequence[str]]) -> tuple[str, str]:
    """The text of an answer and the id of its option, from what the card's form holds.

    The entries are named `choice`, `text`, or `field:` and a field's name.
    """
    if question.fields:
        return _form_answer(question.fields, entries), ""
    for option in question.options:
        if option.id in entries.get("choice", ()):
            return option.value, option.id
    text = "".join(entries.get("text", ())).strip()
    if not text or not question.takes_text:
        raise BackendError("Choose or write an answer first.")
    return text, ""


def _form_answer(fields: tuple[Field, ...], entries: Mapping[str, Sequence[str]]) -> str:
    """Lines for people, then JSON for the agent. Blanks are left out, and an unticked box says no."""
    lines, values = [], {}
    for field in fields:
        value = _value(field, entries.get(f"field:{field.name}", ()))
        if field.required and not value:
            raise BackendError(f"“{field.label}” is required.")
        if isinstance(value, bool):
            lines.append(f"{field.label}: {'yes' if value else 'no'}")
        elif value:
            lines.append(f"{field.label}: {value if isinstance(value, str) else ', '.join(value)}")
        else:
            continue
        values[field.name] = value
    return "\n".join([*(lines or ["(left blank)"]), f"[values: {json.dumps(values, ensure_ascii=False)}]"])


def _value(field: Field, given: Sequence[str]) -> str | bool | list[str]:
    chosen = [option.value for option in field.options if option.id in given]
    match field.kind:
        case "checkbox":
            return bool(given)
        case "multi_select":
            return chosen
        case "select":
            return chosen[0] if chosen else ""
    return "".join(given).strip()


def _options(raws: Any) -> tuple[Option, ...]:
    options = [
        Option(str(raw.get("id") or raw["value"]), str(raw.get("label") or raw["value"]), str(raw["value"]))
        for raw in (raws if isinstance(raws, list) else ())
        if isinstance(raw, dict) and raw.get("value")
    ]
    return tuple({option.value: option for option in options}.values())


def _fields(raws: Any) -> tuple[Field, ...]:
    fields = [
        _field(raw) for raw in (raws if isinstance(raws, list) else ()) if isinstance(raw, dict) and raw.get("name")
    ]
    return tuple({field.name: field for field in fields}.values())


def _field(raw: dict[str, Any]) -> Field:
    options = _options(raw.get("options"))
    kind = raw.get("type")
    if kind not in FIELD_KINDS or (kind in ("select", "multi_select") and not options):
        kind = "text"
    return Field(str(raw["name"]), str(raw.get("label") or raw["name"]), str(kind), bool(raw.get("required")), options)
