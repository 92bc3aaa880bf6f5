import asyncio
import json
import socket
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import httpx
import pytest
import uvicorn
from httpx_sse import aconnect_sse

from chat_app.local.agent.graph import Agent
from chat_app.local.app import create_app
from chat_app.local.demo.model import DemoModel
from chat_app.local.demo.script import Reply

KEY = "test-key"
T = "/api/threads/t1"
UI_MODES = ["messages-tuple", "updates", "custom"]
HANG = Reply("never said", pause=1e12)


class Frame(NamedTuple):
    event: str
    data: object
    id: str


class Script:
    """A model that gives these replies in order, then "Done.", and keeps what it was sent."""

    def __init__(self, *replies, **options):
        self.replies = list(replies)
        self.prompts = []
        self.hanging = asyncio.Event()
        self.agent = Agent(DemoModel(script=self._next, pace=1e-9, **options), "scripted")

    def _next(self, messages):
        self.prompts.append([message for message in messages if message.type != "system"])
        reply = self.replies.pop(0) if self.replies else Reply("Done.")
        if reply is HANG:
            self.hanging.set()
        return reply

    @property
    def last_prompt(self):
        return [message.text for message in self.prompts[-1]]


class Client(httpx.AsyncClient):
    async def json(self, method, path, body=None, **options):
        return (await self.request(method, path, json=body, **options)).raise_for_status().json()

    async def start(self, text, message=None, **body):
        return (await self.json("POST", f"{T}/runs", run_body(text, message, **body)))["run_id"]

    async def join(self, run_id, last_event_id=None):
        headers = {"Last-Event-ID": last_event_id} if last_event_id else {}
        return await self.frames("GET", f"{T}/runs/{run_id}/stream", headers=headers)

    async def say(self, text, message=None, **body):
        return await self.frames("POST", f"{T}/runs/stream", json=run_body(text, message, **body))

    async def frames(self, method, path, **options):
        async with aconnect_sse(self, method, path, **options) as source:
            source.response.raise_for_status()
            return [Frame(e.event, json.loads(e.data), e.id) async for e in source.aiter_sse() if e.data]

    async def history(self):
        return [row["content"] for row in (await self.json("GET", f"{T}/messages/page?limit=200"))["data"]]

    async def texts(self):
        return [text_of(message) for message in await self.history()]

    async def values(self):
        return (await self.json("GET", f"{T}/state"))["values"]

    async def latest_run(self):
        return (await self.json("GET", f"{T}/runs"))[0]

    async def stop(self, run_id):
        assert (await self.post(f"{T}/runs/{run_id}/cancel?wait=true")).status_code == 204


def run_body(text, message=None, **body):
    human = {"type": "human", "content": [{"type": "text", "text": text}], **(message or {})}
    return {"assistant_id": "lead_agent", "input": {"messages": [human]}, "stream_mode": UI_MODES, **body}


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def calling(name, **arguments):
    return Reply(calls=[(name, arguments)])


def chunks(frames):
    return [f.data[0] for f in frames if f.event == "messages" and f.data[0]["type"] == "AIMessageChunk"]


def results(frames):
    return [f.data[0] for f in frames if f.event == "messages" and f.data[0]["type"] == "tool"]


@asynccontextmanager
async def listening(app):
    listener = socket.create_server(("127.0.0.1", 0))
    config = uvicorn.Config(app, log_config=None, ws="none")
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    finally:
        await server.shutdown([listener])


@pytest.fixture
async def serve(tmp_path):
    """Starts a backend that has the thread T. It plays the demo, unless given an agent."""
    async with AsyncExitStack() as stack:

        async def start(agent=None, replay_window=10_000):
            agent = agent or Agent(DemoModel(pace=0), "demo", demo=True)
            url = await stack.enter_async_context(
                listening(create_app(agent, tmp_path, KEY, replay_window=replay_window))
            )
            client = Client(base_url=url, headers={"X-Api-Key": KEY}, timeout=30, trust_env=False, verify=False)
            await stack.enter_async_context(client)
            await client.json("POST", "/api/threads", {"thread_id": "t1"})
            return client

        yield start
