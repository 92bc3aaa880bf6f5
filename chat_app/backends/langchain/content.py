"""A message's content, in the shapes that providers give it. The shapes are those of langchain-core's translators."""

import re
from typing import Any

from chat_app.fold.messages import PICTURE_URL

MAX_PICTURE_CHARS = 4_000_000  # of all the pictures in one message

_UNSAFE_IN_URL = re.compile(r"[\s<>\\]")
_MEDIA = {
    **dict.fromkeys(("image", "image_url", "input_image"), "image"),
    **dict.fromkeys(("audio", "input_audio"), "audio"),
    **dict.fromkeys(("file", "input_file", "document", "text-plain", "media"), "file"),
    "video": "video",
}


def text_and_reasoning(content: Any, extra: dict[str, Any] | None = None) -> tuple[str, str]:
    """A model's message as Markdown. Each block adds the same whether it comes whole or in streamed pieces."""
    blocks, extra = _blocks(content), extra or {}
    text = "".join(_words(block) or _paragraph(block) for block in blocks)
    stated = extra.get("reasoning_content") or extra.get("reasoning")
    reasoning = stated if isinstance(stated, str) else _reasoning(stated)
    return text or _words(extra.get("refusal")), reasoning or "".join(map(_reasoning, blocks))


def prompt_text(content: Any) -> str:
    return "\n".join(piece for block in _blocks(content) if (piece := _words(block) or _mention(block)))


def result_text(content: Any) -> str:
    """A tool's pictures are only named: they cannot be redacted."""
    pieces = (_words(block) or ("[image]" if _picture(block) else _mention(block)) for block in _blocks(content))
    return "\n".join(piece for piece in pieces if piece)


def pictures(content: Any) -> tuple[str, ...]:
    """The embedded images as data URLs, with an empty one for each that is past the limit."""
    found, room = [], MAX_PICTURE_CHARS
    for url in map(_picture, _blocks(content)):
        if url:
            room -= len(url)
            found.append(url if room >= 0 else "")
    return tuple(found)


def _blocks(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [content]


def _words(block: Any) -> str:
    match block:
        case str(text) | {"type": "text" | "input_text" | "output_text" | "text_delta", "text": str(text)}:
            return text
        case {"type": "refusal", "refusal": str(text)}:
            return text
    return ""


def _reasoning(block: Any) -> str:
    match block:
        case {"type": "thinking", "thinking": str(text)} | {"type": "reasoning", "reasoning": str(text)}:
            return text
        case {"type": "reasoning_content", "reasoning_content": {"text": str(text)}}:
            return text
        case {"type": "reasoning", "summary": [_, *_] as parts} | {"type": "reasoning", "content": list(parts)}:
            # OpenAI gives the id with the piece that opens a part, and not with those that continue it.
            gap = "\n\n" if block.get("id") else ""
            numbered = (
                (part.get("index", number), part) for number, part in enumerate(parts) if isinstance(part, dict)
            )
            return "".join((gap if index else "") + _words(part.get("text")) for index, part in numbered)
    return ""


def _image_url(block: Any) -> str:
    match block:
        case {"type": "image_url" | "input_image", "image_url": str(url) | {"url": str(url)}}:
            return url
        case {"type": "image", "url": str(url)} | {"type": "image", "source": {"url": str(url)}}:
            return url
        case {"type": "image", "source": {"media_type": str(kind), "data": str(data)}}:
            return f"data:{kind};base64,{data}"
        case {"type": "image", "base64": str(data)} | {"type": "image", "data": str(data)}:
            return f"data:{block.get('mime_type') or 'image/png'};base64,{data}"
        case {"type": "image_generation_call", "result": str(data)}:
            return f"data:image/{block.get('output_format') or 'png'};base64,{data}"
    return ""


def _picture(block: Any) -> str:
    url = _image_url(block)
    return url if PICTURE_URL.fullmatch(url) else ""


def _address(block: Any) -> str:
    url = _image_url(block)
    return "" if url.startswith("data:") else _UNSAFE_IN_URL.sub(lambda found: f"%{ord(found[0]) & 255:02X}", url)


def _mention(block: Any) -> str:
    """Stands for media that is not shown as a picture, so that it does not go missing unnoticed."""
    kind = _MEDIA.get(str(block.get("type"))) if isinstance(block, dict) else None
    if not kind or _picture(block):
        return ""
    return f"[{kind}: {address}]" if (address := _address(block)) else f"[{kind}]"


def _paragraph(block: Any) -> str:
    markdown = f"![image](<{address}>)" if (address := _address(block)) else _mention(block)
    return f"\n\n{markdown}\n\n" if markdown else ""
