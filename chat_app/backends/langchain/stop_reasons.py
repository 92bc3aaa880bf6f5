"""Whether a limit or a filter ended a reply. Each provider has its own field and words for it."""

from typing import Any

LENGTH, FILTER = "model_length_capped", "safety_capped"

_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason")
_REASONS = {
    LENGTH: ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"),
    FILTER: (
        *("content_filter", "refusal", "guardrail_intervened"),
        *("safety", "recitation", "blocklist", "prohibited_content", "spii", "image_safety"),
    ),
}


def stop_reason(metadata: Any) -> str:
    """From a message's `response_metadata`. LangChain joins the reasons of several chunks, so only the start counts."""
    match metadata:
        case {"incomplete_details": {"reason": str(reason)}}:
            stated = reason
        case dict():
            stated = next((str(metadata[field]) for field in _FIELDS if metadata.get(field)), "")
        case _:
            return ""
    return next((ours for ours, theirs in _REASONS.items() if stated.lower().startswith(theirs)), "")
