import json

import httpx
import pytest

from chat_app.backends.connection import Connection
from chat_app.backends.deerflow.runner import GatewayRunner
from chat_app.backends.errors import BackendError
from chat_app.backends.http.client import Frame, new_client
from chat_app.backends.langchain.frames import Translator
from chat_app.backends.langchain.reader import Reader
from chat_app.backends.langgraph import cursors
from chat_app.backends.langgraph.runner import GraphRunner
from chat_app.backends.users import ANYONE
from chat_app.fold.events import MessageDelta
from chat_app.fold.turn import Turn
from chat_app.redaction import Redactor

INFO = {"status_code": 200, "json": {"version": "0.16.7", "flags": {"assistants": True}}}
PAGE = {"status_code": 200, "html": "<!doctype html>"}
HEALTHY = {"status_code": 200, "json": {"status": "ok"}}
MISSING, REFUSED, FORBIDDEN, DOWN = ({"status_code": code} for code in (404, 401, 403, 502))


def connection(answers, key=""):
    def respond(request):
        allowed = request.headers.get("x-api-key", "") == key
        return httpx.Response(**answers[request.url.path] if allowed else REFUSED)

    return Connection(new_client("http://backend.test", key, httpx.MockTransport(respond)), Redactor())


@pytest.mark.parametrize("health", [MISSING, PAGE, HEALTHY, REFUSED, DOWN, {"status_code": 200, "text": "OK"}])
async def test_a_langgraph_server_is_known_whatever_it_says_of_its_health(health):
    assert type((await connection({"/health": health, "/info": INFO}, "key").backend(ANYONE)).runner) is GraphRunner


@pytest.mark.parametrize(
    ("health", "info", "cause"),
    [
        (HEALTHY, HEALTHY, "neither a DeerFlow gateway nor a LangGraph server"),
        (MISSING, MISSING, "neither a DeerFlow gateway nor a LangGraph server"),
        (PAGE, PAGE, "a web page"),
        (MISSING, REFUSED, "THREADFOLD_BACKEND_API_KEY"),
        (FORBIDDEN, FORBIDDEN, "THREADFOLD_BACKEND_API_KEY"),
        (DOWN, DOWN, "HTTP 502"),
    ],
)
async def test_any_other_server_is_refused_with_the_cause_and_asked_again(health, info, cause):
    answers = {"/health": health, "/info": info}
    link = connection(answers)
    with pytest.raises(BackendError, match=cause):
        await link.backend(ANYONE)
    answers["/health"] = {"status_code": 200, "json": {"service": "deer-flow-gateway"}}
    answers["/api/features"] = HEALTHY
    assert type((await link.backend(ANYONE)).runner) is GatewayRunner


async def numbered(sent, cursor=""):
    async def frames():
        for stamp, data in sent:
            yield Frame("messages", data, f"{stamp}-0")

    return [frame async for frame in cursors.numbered(frames(), cursor)]


async def test_a_join_goes_on_from_any_frame_even_among_those_of_one_millisecond():
    sent = [(8, "a"), (9, "ha"), (9, "ha"), (9, "b"), (10, "c")]
    frames = await numbered(sent)
    assert [frame.data for frame in frames] == [data for _, data in sent]
    for taken, frame in enumerate(frames, 1):
        after = int(cursors.join_after(frame.id).removesuffix("-0"))
        assert await numbered([each for each in sent if each[0] > after], frame.id) == frames[taken:]


async def test_frames_that_come_again_after_a_replay_are_dropped():
    replayed = [(1, "a"), (2, "b"), (3, "c")]
    assert [frame.data for frame in await numbered([*replayed, *replayed[1:], (3, "d")])] == list("abcd")


@pytest.mark.parametrize(
    ("event", "meta", "shown"),
    [
        ("messages", {"langgraph_node": "chatbot"}, True),
        ("messages|researcher:1", {"langgraph_node": "model"}, True),
        ("messages", {"langgraph_node": "model", "lc_source": "summarization"}, False),
        ("messages", {"langgraph_node": "Title.after_model"}, False),
        ("messages", {"langgraph_node": "act", "lc_tool_call_id": "c"}, False),
        ("messages|tools:1", {"langgraph_node": "model"}, False),
        ("messages|researcher:1|tools:2", {"langgraph_node": "model"}, False),
    ],
)
def test_only_the_graphs_own_voice_streams(event, meta, shown):
    frame = Frame(event, json.dumps([{"type": "AIMessageChunk", "id": "m", "content": "Hi"}, meta]))
    assert Translator(Reader(Redactor())).changes(frame, Turn()) == [MessageDelta("m", "Hi")] * shown
