"""The messages of any graph. Under `operator.add` they stay as written: dicts, pairs or strings, with no id."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from chat_app.backends.http.decoding import MALFORMED, decode
from chat_app.backends.langchain.reader import Json, Reader, as_list
from chat_app.fold.text import pretty

MADE_UP_ID = "threadfold_made_up_id"

_TYPES = {"user": "human", "assistant": "ai", "developer": "system"}
_TYPES |= {kind: kind for kind in ("human", "ai", "AIMessageChunk", "tool", "system", "remove")}
_WRITTEN_BY_GRAPH = "lc_"  # how the ids that LangChain makes begin. A slower branch may yet put such a message earlier
_STRUCTURED = "Returning structured response:"


class GraphReader(Reader):
    hidden_names = frozenset()
    agent_writes_as_user = True

    def listed(self, state: Json) -> list[Json]:
        written = as_list(state.get("messages"))
        raws = [pair] if (pair := _pair(written)) else filter(None, map(long_form, written))
        return list(_with_structured_answers(_with_ids(raws), state.get("structured_response")))


def long_form(raw: Any) -> Json | None:
    """A message as LangChain serializes it, from any of the shorter forms that it accepts."""
    if isinstance(raw, str):
        return {"type": "human", "content": raw}
    if not isinstance(raw, dict):
        return _pair(raw)
    kind = _TYPES.get(str(raw.get("type"))) or _TYPES.get(str(raw.get("role")))
    if not kind or (kind == raw.get("type") and raw.get("id")):
        return raw if kind else None
    return raw | {"type": kind, "tool_calls": [_call(each) for each in as_list(raw.get("tool_calls"))]}


def _pair(raw: Any) -> Json | None:
    match raw:
        case [str(role), str() | list() as content] if role in _TYPES:
            return {"type": _TYPES[role], "content": content}
    return None


def _call(raw: Any) -> Any:
    match raw:
        case {"function": {"name": name, "arguments": str(args)}}:
            try:
                return {"id": raw.get("id"), "name": name, "args": decode(args)}
            except MALFORMED:
                return {"id": raw.get("id"), "name": name, "args": args}
    return raw


def _with_ids(raws: Iterable[Json]) -> Iterator[Json]:
    """An id is made from the words and from the last prompt before them, so it is the same at every reading."""
    prompt_id, seen = "", Counter[str]()
    for raw in raws:
        if raw.get("id"):
            if raw["type"] == "human" and not str(raw["id"]).startswith(_WRITTEN_BY_GRAPH):
                prompt_id, seen = str(raw["id"]), Counter()
            yield raw
        else:
            key = hashlib.sha256(msgspec.json.encode([prompt_id, raw["type"], raw.get("content")])).hexdigest()[:24]
            seen[key] += 1
            yield raw | {"id": f"{key}-{seen[key]}", MADE_UP_ID: True}


def _with_structured_answers(raws: Iterable[Json], structured: Any) -> Iterator[Json]:
    """LangChain's `ToolStrategy` gives the answer as a tool call, so a reply that holds it is put after that call."""
    caller: Json = {}
    for raw in raws:
        yield raw
        if raw["type"] == "ai":
            caller = raw
        elif raw["type"] == "remove":
            yield raw | {"id": f"{raw['id']}-answer"}
        elif raw["type"] == "tool" and (answer := _structured_answer(caller, raw, structured)) is not None:
            yield {"type": "ai", "id": f"{caller['id']}-answer", "content": f"```json\n{pretty(answer)}\n```"}


def _structured_answer(caller: Json, result: Json, structured: Any) -> Any:
    for call in as_list(caller.get("tool_calls")):
        match call:
            case {"id": key, "args": dict(args)} if key == result.get("tool_call_id"):
                # The stock words may have been replaced, but state keeps the latest answer.
                is_answer = str(result.get("content")).startswith(_STRUCTURED) or (args and args == structured)
                return args if is_answer else None
    return None
