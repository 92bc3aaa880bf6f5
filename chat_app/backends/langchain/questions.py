"""The agent's questions to the user, as the gateway describes them, and the words that answer them."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from chat_app.backends.errors import BackendError
from chat_app.fold.messages import Field, Option, Question
from chat_app.redaction import Redactor

FIELD_KINDS = ("text", "textarea", "number", "select", "multi_select", "checkbox", "date")
ASK_TOOL = "ask_clarification"

# DeerFlow 2.0 gives only text: an icon and the question, then any numbered choices.
_ICON = re.compile("(?:[❓🤔🔀💡]|⚠️) ")
_FIRST_CHOICE, _NEXT_CHOICE = "\n\n  1. ", re.compile(r"\n  \d+\. ")


def question_in(result: dict[str, Any]) -> Question | None:
    """What a tool's result asks, unmasked."""
    match result:
        case {"artifact": {"human_input": request}}:
            return read_question(request)
        case {"name": name, "tool_call_id": str(call_id), "content": str(text)} if name == ASK_TOOL:
            if icon := _ICON.match(text):
                asked, *choices = text[icon.end() :].rsplit(_FIRST_CHOICE, 1)
                return plain_question(call_id, asked, _NEXT_CHOICE.split(choices[0]) if choices else [])
    return None


def plain_question(call_id: str, text: str, choices: list[Any]) -> Question:
    options = _options([{"value": each} for each in choices])
    return Question(f"clarification:{call_id}", text, ASK_TOOL, options=options)


def masked(question: Question, redactor: Redactor) -> Question:
    """For showing only: an answer is made from the question as the backend holds it."""

    def options(real: tuple[Option, ...]) -> tuple[Option, ...]:
        return tuple(replace(each, label=redactor.text(each.label), value=redactor.text(each.value)) for each in real)

    fields = (replace(each, label=redactor.text(each.label), options=options(each.options)) for each in question.fields)
    words = {"text": redactor.text(question.text), "context": redactor.text(question.context)}
    return replace(question, options=options(question.options), fields=tuple(fields), **words)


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
    ids = given[:-1] if field.kind == "select_or_text" else given
    chosen = [option.value for option in field.options if option.id in ids]
    match field.kind:
        case "checkbox":
            return bool(given)
        case "multi_select":
            return chosen
        case "select":
            return chosen[0] if chosen else ""
        case "select_or_text":  # the option's id comes first, if one is chosen, and then the box
            return "; ".join(filter(None, [*chosen[:1], "".join(given[-1:]).strip()]))
    return "".join(given).strip()


def _options(raws: Any) -> tuple[Option, ...]:
    options = [
        Option(str(raw.get("id") or f"option-{number}"), str(raw.get("label") or raw["value"]), str(raw["value"]))
        for number, raw in enumerate(raws if isinstance(raws, list) else (), 1)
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
