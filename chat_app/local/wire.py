"""How values look on the wire."""

import json
from datetime import UTC, datetime
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

Json = dict[str, Any]


class Refusal(Exception):
    """A request that cannot be met. The text is fit for the user, and for the model when a tool raises it."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def encode(value: Any) -> bytes:
    """JSON, with any LangChain messages inside it in DeerFlow's shape."""
    return json.dumps(value, ensure_ascii=False, default=dump_message).encode(errors="replace")


def dump_message(message: BaseMessage) -> Json:
    dumped = message.model_dump()
    extras = dumped["additional_kwargs"]
    if isinstance(message, AIMessage) and isinstance(message.content, list):
        # Anthropic sends text, thinking and tool arguments as blocks; the dialect has a field for each.
        dumped["content"] = str(message.text)
        if thinking := "".join(block.get("thinking", "") for block in message.content if isinstance(block, dict)):
            extras["reasoning_content"] = thinking
    if extras.get("lc_source") == "summarization":
        extras["hide_from_ui"] = True
    return dumped


def describe(error: BaseException) -> str:
    """An error with its root cause: a provider's "Connection error." says nothing alone."""
    root = error
    while root.__cause__:
        root = root.__cause__
    text = str(error) or type(error).__name__
    if str(root) not in text:
        text = f"{text.rstrip('.')}: {root}"
    if url := getattr(getattr(error, "request", None), "url", None):
        text = f"{text} (model server {url.netloc.decode()})"
    return text
