"""Replies that a model server cuts off or refuses, through the providers' real clients."""

import json
from contextlib import asynccontextmanager

import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from chat_app.local.agent.cut_off_calls import CUT_OFF, GIVING_UP
from chat_app.local.agent.graph import Agent
from chat_app.local.agent.providers import ModelSpec

from .conftest import listening, results

WHOLE = json.dumps({"path": "notes.md", "content": "The new text, all of it."})
HALF = WHOLE[: WHOLE.index(" all")]
KEY = "sk-made-up-key"


def openai(reason, *calls, name="write_file"):
    """Each call's arguments in two pieces."""
    deltas = [{"role": "assistant", "content": "" if calls else "Done."}]
    for number, text in enumerate(calls):
        pieces = [{"id": f"call{number}", "function": {"name": name, "arguments": text[:5]}}]
        pieces += [{"function": {"arguments": text[5:]}}]
        deltas += [{"tool_calls": [{"index": number, **piece}]} for piece in pieces]
    choices = [{"delta": delta} for delta in deltas] + ([{"delta": {}, "finish_reason": reason}] if reason else [])
    return [{"choices": [{"index": 0, **choice}]} for choice in choices]


def all_under_index_0(*calls):
    """As some servers send them."""
    pieces = [{"id": f"call{text}", "function": {"name": "write_file", "arguments": text}} for text in calls]
    deltas = [{"role": "assistant", "tool_calls": [{"index": 0, **piece}]} for piece in pieces]
    return [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas] + openai("tool_calls", WHOLE)[-1:]


def anthropic(reason, arguments=None):
    usage = {"input_tokens": 3, "output_tokens": 2}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if arguments:
        block = {"type": "tool_use", "id": "call0", "name": "write_file", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": arguments}
    message = {"id": "a", "role": "assistant", "model": "m", "content": [], "usage": usage}
    events = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
    ]
    ending = [{"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}, {"type": "message_stop"}]
    return events + (ending if reason else [])


@pytest.fixture
def talking_to(serve, monkeypatch, tmp_path):
    """A backend whose model gives these replies and then says "Done.". Its thread has a file with the text "Old"."""

    @asynccontextmanager
    async def start(provider, *replies):
        waiting, requests = list(replies), []
        done = openai("stop") if provider == "openai" else anthropic("end_turn")

        async def complete(request):
            requests.append((await request.body()).decode())
            if isinstance(reply := waiting.pop(0) if waiting else done, Response):
                return reply
            lines = (f"event: {event.get('type', 'message')}\ndata: {json.dumps(event)}\n\n" for event in reply)
            return Response("".join(lines), media_type="text/event-stream")

        file = tmp_path / "files" / "t1" / "workspace" / "notes.md"
        file.parent.mkdir(parents=True)
        file.write_text("Old")
        async with listening(Starlette(routes=[Route("/{path:path}", complete, methods=["POST"])])) as url:
            monkeypatch.setenv(f"{provider.upper()}_BASE_URL", url)
            monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
            yield await serve(Agent(ModelSpec.parse(f"{provider}:m").load(), "m")), file, requests

    return start


CUT = {
    "at the length limit": ("openai", openai("length", HALF)),
    "by a filter": ("openai", openai("content_filter", HALF)),
    "by a stream that just ends": ("openai", openai(None, HALF)),
    "under the usual finish reason": ("openai", openai("tool_calls", HALF)),
    "between two arguments": ("openai", openai(None, WHOLE[:-1] + ", ")),
    "before its arguments": ("openai", openai(None, "", name="ls")),
    "after a whole call": ("openai", openai("length", WHOLE, HALF)),
    "where it is no JSON at all": ("openai", openai("length", '{"path": notes')),
    "at max_tokens": ("anthropic", anthropic("max_tokens", HALF)),
    "by a stream of blocks that just ends": ("anthropic", anthropic(None, HALF)),
}


@pytest.mark.parametrize("how", CUT)
async def test_a_call_that_is_cut_off_does_not_run_and_the_model_and_the_user_are_told(talking_to, how):
    async with talking_to(*CUT[how]) as (client, file, requests):
        frames = await client.say("Rewrite my notes")
    assert file.read_text() == "Old"
    assert {(each["status"], each["content"]) for each in results(frames)} == {("error", f"Error: {CUT_OFF}")}
    assert CUT_OFF in requests[1]
    assert (await client.texts())[-2:] == [f"Error: {CUT_OFF}", "Done."]


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("openai", openai("tool_calls", WHOLE, WHOLE)),
        ("openai", all_under_index_0(WHOLE.replace("notes", "other"), WHOLE)),
        ("openai", openai(None, WHOLE)),
        ("anthropic", anthropic("tool_use", WHOLE)),
    ],
)
async def test_a_whole_call_runs_after_one_that_was_cut_off(talking_to, provider, reply):
    cut = openai("length", HALF) if provider == "openai" else anthropic("max_tokens", HALF)
    async with talking_to(provider, cut, json.loads(json.dumps(reply).replace("call0", "again"))) as (client, file, _):
        await client.say("Rewrite my notes")
    assert file.read_text() == "The new text, all of it."


async def test_a_subagents_call_that_is_cut_off_does_not_run(talking_to):
    task = openai("tool_calls", json.dumps({"description": "Notes", "prompt": "Rewrite them"}), name="task")
    async with talking_to("openai", task, openai(None, HALF)) as (client, file, requests):
        await client.say("Delegate", context={"subagent_enabled": True})
    assert file.read_text() == "Old"
    assert CUT_OFF in requests[2]


async def test_a_model_that_keeps_being_cut_off_fails_the_run_and_the_next_works(talking_to):
    cuts = [json.loads(json.dumps(openai("length", HALF)).replace("call0", f"c{number}")) for number in range(3)]
    async with talking_to("openai", *cuts) as (client, _, requests):
        await client.say("Rewrite my notes")
        assert (len(requests), (await client.latest_run())["error"]) == (3, GIVING_UP)
        await client.say("Never mind")
    assert (await client.texts())[-1] == "Done."


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
async def test_a_providers_error_is_logged_without_its_text(talking_to, provider, caplog):
    refusal = JSONResponse({"error": {"message": f"The key {KEY} may not ask about puffins"}}, 401)
    async with talking_to(provider, refusal) as (client, _, _):
        await client.say("puffins")
    run = await client.latest_run()
    assert "may not ask" in run["error"]
    assert "AuthenticationError (HTTP 401)" in caplog.text
    assert KEY not in caplog.text and "puffins" not in caplog.text
