"""What a provider says that an answer rests on, in the shapes that langchain-core translates."""

from typing import Any

from chat_app.fold.messages import Citation


def citations(message: dict[str, Any]) -> tuple[Citation, ...]:
    """Chat completions annotate the message. The other APIs annotate each block of text."""
    content = message.get("content")
    holders = [message, message.get("additional_kwargs"), *(content if isinstance(content, list) else ())]
    lists = (each.get("annotations") or each.get("citations") for each in holders if isinstance(each, dict))
    return tuple(cited for notes in lists if isinstance(notes, list) for note in notes if (cited := _citation(note)))


def _citation(note: Any) -> Citation | None:
    match note:
        case {"url_citation": dict(inner)} | {"type": "non_standard_annotation", "value": dict(inner)}:
            return _citation(inner)
        case {"url": str(url)} | {"source": str(url)} | {"location": {"web": {"url": str(url)}}}:
            pass
        case {"extras": {"source": str(url)} | {"location": {"web": {"url": str(url)}}}}:
            pass
        case dict():
            url = ""
        case _:
            return None
    titles = (note.get(key) for key in ("title", "document_title", "filename"))
    title = next((each for each in titles if isinstance(each, str)), "")
    return Citation(title, url) if title or url else None
