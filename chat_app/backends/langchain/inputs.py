"""What Threadfold sends, as LangChain's messages."""

from collections.abc import Iterable

from msgspec.structs import replace

from chat_app.backends.langchain.reader import SHOWN_KEY, Json
from chat_app.fold.messages import Prompt, Question
from chat_app.fold.turn import Turn


def human_message(prompt: Prompt, extra: Json | None = None) -> Json:
    files = [
        {"filename": each.name, "size": each.size, "path": each.path, "status": "uploaded"} for each in prompt.files
    ]
    return {
        "type": "human",
        "id": prompt.id,
        "content": [{"type": "text", "text": prompt.text}],
        "additional_kwargs": {**({"files": files} if files else {}), **(extra or {})},
    }


def superseded(turn: Turn, prompt: Prompt) -> tuple[str, ...]:
    return tuple(key for key in (turn.run_id, *turn.order) if key and key != prompt.id)


def answer_body(prompt: Prompt, question: Question, answer: str, option_id: str = "") -> Json:
    """The hidden message that answers a question. `prompt` holds the answer as it is shown, which may be masked."""
    kind = {"response_kind": "option", "option_id": option_id} if option_id else {"response_kind": "text"}
    response = {"version": 1, "kind": "human_input_response", "source": question.source, "request_id": question.id}
    extra = {"hide_from_ui": True, "human_input_response": {**response, **kind, "value": answer}}
    text = f"You asked: {question.text}\nMy answer: {answer}" if question.text else answer
    shown = {} if prompt.text == answer else {SHOWN_KEY: prompt.text}
    return {"input": {"messages": [human_message(replace(prompt, text=text), extra | shown)]}}


def removals(raws: Iterable[Json]) -> list[Json]:
    return [{"type": "remove", "id": raw["id"], "content": ""} for raw in raws]
