"""A message's content, in the shapes that providers give it, as Markdown text and reasoning."""

from typing import Any


def text_and_reasoning(content: Any, extra: dict[str, Any] | None = None, separator: str = "") -> tuple[str, str]:
    """Blocks are joined with nothing between them, since that is how their streamed pieces add up."""
    blocks = content if isinstance(content, list) else [content or ""]
    text = separator.join(piece for block in blocks if (piece := _text(block)))
    stated = (extra or {}).get("reasoning_content")
    return text, stated if stated and isinstance(stated, str) else "".join(map(_reasoning, blocks))


def _text(block: Any) -> str:
    match block:
        case str(text) | {"type": "text" | "output_text" | "text_delta", "text": str(text)}:
            return text
        case {"type": "refusal", "refusal": str(text)}:
            return text
        case {"type": "image_url", "image_url": str(url) | {"url": str(url)}} | {"type": "image", "url": str(url)}:
            return f"\n\n![image](<{url}>)\n\n"
    return ""


def _reasoning(block: Any) -> str:
    match block:
        case {"type": "thinking", "thinking": str(text)} | {"type": "reasoning", "reasoning": str(text)}:
            return text
        case {"type": "reasoning", "summary": list(parts)}:
            return "".join(part.get("text", "") for part in parts)
    return ""
