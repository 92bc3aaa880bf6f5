"""What the agent does in every backend. The first word of a message picks it, as in tests/langgraph/server."""

import asyncio
import json
from pathlib import Path

from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from tests.support.conversation import call, message, new_id, result
from tests.support.questions import ask

HALF, REST = "The first half, ha ha ha, ", "and the second."
OUT_OF_ORDER = "The model is out of order."
NOTES = "/mnt/user-data/outputs/notes.md"
CALLS = {
    "look": ("ls", {"description": "Look around", "path": "/mnt/user-data/workspace"}),
    "delegate": ("task", {"description": "Survey", "prompt": "look around", "subagent_type": "general-purpose"}),
    "write": ("write_file", {"description": "Save", "path": NOTES, "content": "Low tide\n"}),
    "ask": ("ask_clarification", {"question": "Which ferry?", "clarification_type": "missing_info"}),
}


def fails(said):
    word, _, gate = said.partition(" ")
    return word == "fail" or (word == "hold" and Path(f"{gate}.fail").exists())


async def pieces(said):
    """`hold PATH` stops mid-answer until that file exists."""
    word, _, gate = said.partition(" ")
    if word != "hold":
        yield f"Done: {said[:40]}"
        return
    yield HALF
    while not Path(gate).exists():  # noqa: ASYNC110, ASYNC240
        await asyncio.sleep(0.02)
    yield REST


async def play(run):
    """For the stand-in gateway."""
    word, reply_id, text = run.echo().text.partition(" ")[0], new_id(), ""
    if fails(run.text):
        run.publish("error", {"name": "ValueError", "message": OUT_OF_ORDER})
        return run.finish("error")
    if word == "ask":
        return ask(run, {"input_mode": "free_text"})
    if word in CALLS:
        run.say("On it.", made := call(CALLS[word][0], **CALLS[word][1]))
        run.commit(
            result(made, "Nothing", additional_kwargs={"subagent_status": "completed"} if word == "delegate" else {})
        )
    async for piece in pieces(run.text):
        run.chunk(reply_id, piece)
        text += piece
    run.commit(message("ai", text, id=reply_id))
    return run.finish()


async def _complete(request):
    body = await request.json()
    if not body.get("stream"):  # a title or a summary
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "A side call"}}
        return JSONResponse({"id": new_id(), "choices": [choice]})
    said, has_called = _last_prompt(body["messages"])
    if fails(said):
        return JSONResponse({"error": {"message": OUT_OF_ORDER}}, 400)
    return StreamingResponse(_stream(said, has_called), media_type="text/event-stream")


def _last_prompt(messages):
    """DeerFlow sends reminders in the user's role, and puts the user's own words between marks."""
    for index, each in reversed(list(enumerate(messages))):
        content = each.get("content") or ""
        text = content if isinstance(content, str) else "".join(block.get("text", "") for block in content)
        if each["role"] == "user" and not text.lstrip().startswith("<system"):
            said = next(line for line in text.splitlines() if line.strip() and not line.startswith("---"))
            return said, any(later["role"] == "tool" for later in messages[index:])
    return "", False


async def _stream(said, has_called):
    def event(delta, finish=None):
        return (
            f"data: {json.dumps({'id': key, 'choices': [{'index': 0, 'delta': delta, 'finish_reason': finish}]})}\n\n"
        )

    key, word = new_id(), said.partition(" ")[0]
    yield event({"role": "assistant", "content": ""})
    if word in CALLS and not has_called:
        function = {"name": CALLS[word][0], "arguments": json.dumps(CALLS[word][1])}
        yield event({"tool_calls": [{"index": 0, "id": new_id(), "type": "function", "function": function}]})
        yield event({}, "tool_calls")
    else:
        async for piece in pieces(said):
            yield event({"content": piece})
        yield event({}, "stop")
    yield "data: [DONE]\n\n"


openai_model = Starlette(routes=[Route("/v1/chat/completions", _complete, methods=["POST"])])
