import json

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from chat_app.local.agent.graph import Agent
from chat_app.local.agent.providers import ModelSpec

from .conftest import chunks, listening


def model_server(path, events):
    async def complete(request):
        lines = (f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n" for event in events)
        return Response("".join(lines), media_type="text/event-stream")

    return listening(Starlette(routes=[Route(path, complete, methods=["POST"])]))


async def assert_thinks_then_answers(serve, model):
    client = await serve(Agent(ModelSpec.parse(model).load(), "m"))
    streamed = chunks(await client.say("Hi"))
    _, stored = await client.history()
    assert "".join(chunk["content"] for chunk in streamed) == stored["content"] == "Hello"
    reasoning = "".join(chunk["additional_kwargs"].get("reasoning_content", "") for chunk in streamed)
    assert reasoning == stored["additional_kwargs"]["reasoning_content"] == "Hmm, yes"


async def test_a_compatible_server_needs_no_key_and_its_reasoning_is_kept(serve, monkeypatch):
    deltas = [{"role": "assistant", "reasoning_content": "Hmm, "}, {"reasoning": "yes"}, {"content": "Hello"}]
    events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    events.append({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
    async with model_server("/v1/chat/completions", events) as url:
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        await assert_thinks_then_answers(serve, "openai:m")


async def test_malformed_arguments_get_one_more_try_within_their_own_turn(serve, monkeypatch):
    call = {"index": 0, "id": "call", "function": {"name": "ls", "arguments": '{"path": /oops}'}}
    events = [
        {"choices": [{"index": 0, "delta": {"role": "assistant", "tool_calls": [call]}, "finish_reason": "stop"}]}
    ]
    async with model_server("/v1/chat/completions", events) as url:
        monkeypatch.setenv("OLLAMA_HOST", url)
        client = await serve(Agent(ModelSpec.parse("ollama:m").load(), "m"))
        await client.say("Hi")
    assert await client.texts() == ["Hi", *["", "Error: The arguments were not valid JSON"] * 2]


async def test_anthropic_blocks_become_text_and_reasoning(serve, monkeypatch):
    usage = {"input_tokens": 3, "output_tokens": 2}
    events = [
        {
            "type": "message_start",
            "message": {"id": "a", "role": "assistant", "model": "m", "content": [], "usage": usage},
        }
    ]
    for index, (kind, text) in enumerate([("thinking", "Hmm, yes"), ("text", "Hello")]):
        events += [
            {"type": "content_block_start", "index": index, "content_block": {"type": kind, kind: ""}},
            {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", kind: text}},
            {"type": "content_block_stop", "index": index},
        ]
    events += [
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    async with model_server("/v1/messages", events) as url:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        await assert_thinks_then_answers(serve, "anthropic:m")


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434/v1"),
        ("box", "http://box:11434/v1"),
        ("box:80", "http://box:80/v1"),
        ("https://box/v1/", "https://box/v1"),
    ],
)
def test_ollama_is_found_where_its_own_variable_says(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    spec = ModelSpec.parse("ollama:qwen3:8b")
    assert (spec.name, spec.base_url) == ("qwen3:8b", url)
