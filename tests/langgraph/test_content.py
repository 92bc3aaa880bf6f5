"""Provider content, with langchain-core's own merging and translation as the judge."""

import functools
import operator

import pytest
from langchain_core.messages import AIMessageChunk

from chat_app.backends.langchain import content
from chat_app.backends.langchain.reader import Reader
from chat_app.fold.text import joined
from chat_app.redaction import Redactor

PNG = "data:image/png;base64,AAAA"


def summary(part, text, **more):
    return {"type": "reasoning", "index": 0, "summary": [{"type": "summary_text", "index": part, "text": text}], **more}


def bedrock(text):
    return {"type": "reasoning_content", "reasoning_content": {"type": "text", "text": text}, "index": 0}


ANSWER = [{"type": "text", "text": "Hel", "index": 5}, {"type": "text", "text": "lo", "index": 5}]
STREAMS = {
    "anthropic": [
        {"type": "thinking", "thinking": "One.\n", "index": 0},
        {"type": "thinking", "thinking": "\nTwo.", "index": 0},
        {"type": "thinking", "signature": "c2ln", "index": 0},
        {"type": "redacted_thinking", "data": "c2VjcmV0", "index": 1},
        *ANSWER,
        {"type": "tool_use", "id": "t", "name": "ls", "input": {}, "index": 6},
        {"type": "input_json_delta", "partial_json": "{}", "index": 6},
    ],
    "openai": [
        {"type": "reasoning", "id": "rs", "summary": [], "index": 0},
        *(summary(0, "", id="rs"), summary(0, "On"), summary(0, "e.")),
        *(summary(1, "", id="rs"), summary(1, "Tw"), summary(1, "o.")),
        *ANSWER,
        {"type": "text", "annotations": [{"type": "url_citation", "url": "https://a.example"}], "index": 5},
    ],
    "bedrock_converse": [bedrock("One.\n"), bedrock("\nTwo."), *ANSWER],
    "standard": [*({"type": "reasoning", "reasoning": each, "index": 0} for each in ("One.\n", "\nTwo.")), *ANSWER],
}
IMAGES = [
    {"type": "image", "base64": "AAAA", "mime_type": "image/png"},
    {"type": "image", "source_type": "base64", "data": "AAAA", "mime_type": "image/png"},
    {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
    {"type": "image_url", "image_url": {"url": PNG}},
    {"type": "input_image", "image_url": PNG},
    {"type": "image_generation_call", "result": "AAAA", "output_format": "png"},
]


def read(kind, blocks, **extra):
    raw = {"type": kind, "id": "m", "tool_call_id": "c", "content": blocks, "additional_kwargs": extra}
    return Reader(Redactor()).message(raw)


@pytest.mark.parametrize("provider", STREAMS)
def test_streamed_pieces_add_up_to_the_stored_message(provider):
    chunks = [AIMessageChunk([block], response_metadata={"model_provider": provider}) for block in STREAMS[provider]]
    streamed = tuple(map("".join, zip(*(content.text_and_reasoning(each.content) for each in chunks), strict=True)))
    stored = functools.reduce(operator.add, chunks)
    assert streamed == content.text_and_reasoning(stored.content) == ("Hello", "One.\n\nTwo.")
    text, reasoning = content.text_and_reasoning(stored.content_blocks)
    assert (text, "".join(reasoning.split())) == ("Hello", "One.Two.")


@pytest.mark.parametrize(
    "extra",
    [{"reasoning_content": "Hm."}, {"reasoning": "Hm."}, {"reasoning": summary(0, "Hm.", id="rs")}],
)
def test_reasoning_beside_the_content_is_read(extra):
    assert content.text_and_reasoning("Yes", extra) == ("Yes", "Hm.")


def test_a_refusal_is_the_answer():
    assert joined(read("ai", "", refusal="No.").text) == "No."
    assert joined(read("ai", [{"type": "refusal", "refusal": "No."}]).text) == "No."


@pytest.mark.parametrize("image", IMAGES)
def test_an_embedded_image_is_a_picture_except_in_a_tools_result(image):
    blocks = [{"type": "text", "text": "Look"}, image]
    reply, prompt = read("ai", blocks), read("human", blocks)
    assert (joined(reply.text), reply.pictures) == (prompt.text, prompt.pictures) == ("Look", (PNG,))
    assert read("tool", blocks).result.text == "Look\n[image]"


def test_a_linked_image_cannot_break_out_of_its_markdown():
    blocks = [{"type": "image", "source": {"type": "url", "url": "https://a.example/x>) **y**"}}]
    assert joined(read("ai", blocks).text).strip() == "![image](<https://a.example/x%3E)%20**y**>)"


def test_media_that_is_not_shown_is_named():
    svg = {"type": "image", "base64": "AAAA", "mime_type": "image/svg+xml"}
    prompt = read("human", [svg, {"type": "file", "base64": "AAAA"}, {"type": "input_audio"}, None, {"type": []}])
    assert (prompt.text, prompt.pictures) == ("[image]\n[file]\n[audio]", ())


def test_pictures_past_the_limit_are_left_out(monkeypatch):
    monkeypatch.setattr(content, "MAX_PICTURE_CHARS", len(PNG))
    assert read("ai", IMAGES[:2]).pictures == (PNG, "")


@pytest.mark.parametrize("source", ["summarization", "pinned_skill"])
def test_a_prompt_that_middleware_wrote_is_hidden(source):
    assert read("human", "Instructions", lc_source=source) is None
