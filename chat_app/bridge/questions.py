"""The agent's questions to the user, as the gateway describes them."""

from typing import Any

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
