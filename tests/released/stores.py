"""Opens copies of what version 0.1.0 stored, and says what a reader sees of them."""

import html
import json
import re
import shutil
from contextlib import asynccontextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path

import httpx
import psycopg

from chat_app.local.agent.graph import Agent
from chat_app.local.app import create_app
from chat_app.local.demo.model import DemoModel
from chat_app.storage.database import Database
from tests.local.conftest import KEY, listening
from tests.support.stack import Stack

FOLDER = Path(__file__).parent
# The fields of a row that hold words or a state which the page shows.
SHOWN = {"text", "blocks", "title", "label", "name", "target", "error", "answer", "status", "state", "prompt", "tool"}
SHOWN |= {"decision", "decision_text"}


def copy_of(name, folder):
    return shutil.copytree(FOLDER / name, folder / name)


def restore(url):
    with psycopg.connect(url) as connection:
        connection.execute((FOLDER / "postgresql.sql").read_bytes())


def recorded(folder):
    """A backend that answers as the real one did once these chats were over."""
    replies = json.loads((folder / "backend.json").read_bytes())

    def answer(request):
        reply = replies.get(f"{request.method} {request.url.path}")
        if request.url.path.endswith("/threads/search"):
            wanted = json.loads(request.content).get("metadata", {})
            reply = [thread for thread in reply if wanted.items() <= thread["metadata"].items()]
        return httpx.Response(404, json={"detail": "Not found"}) if reply is None else httpx.Response(200, json=reply)

    return httpx.MockTransport(answer)


@asynccontextmanager
async def built_in(folder):
    """Today's built-in backend on the folder."""
    app = create_app(Agent(DemoModel(pace=0), "demo", demo=True), folder, KEY)
    async with listening(app) as url, httpx.AsyncHTTPTransport() as transport:

        async def forward(request):
            request.url = request.url.copy_with(netloc=httpx.URL(url).netloc)
            request.headers["X-Api-Key"] = KEY
            return await transport.handle_async_request(request)

        yield httpx.MockTransport(forward)


@asynccontextmanager
async def opened(name, tmp_path, database_url=None):
    """The server's stack on a copy of the store, with its log in SQLite or, given a URL, in PostgreSQL."""
    folder = copy_of(name, tmp_path)
    if database_url:
        restore(database_url)
    async with built_in(folder) if name == "built_in" else recorded(folder) as transport:
        async with Stack(transport, Database(database_url, folder)) as stack:
            yield stack
        stack.database.engine.dispose()


async def thread_ids(backend):
    return {thread.title: thread.id for thread in await backend.threads.summaries(50)}


def check_rows(rows, expected):
    """`expected` has a line for each row that must show, in order: its kind, then phrases of it with " | " between.

    Only steps may show that it does not name.
    """
    shown = [(row.kind, " ".join(" ".join(_words(row)).split())) for row in rows if row.kind]
    wanted = [line.strip().split(": ", 1) for line in expected.strip().splitlines()]
    assert [kind for kind, _ in shown if kind != "steps"] == [kind for kind, _ in wanted if kind != "steps"], shown
    remaining = iter(shown)
    for kind, phrases in wanted:
        pattern = ".*".join(map(re.escape, phrases.split(" | ")))
        assert any(each == kind and re.search(pattern, words) for each, words in remaining), (phrases, shown)


def _words(value, name=""):
    if is_dataclass(value):
        for each in fields(value):
            yield from _words(getattr(value, each.name), each.name)
    elif isinstance(value, tuple):
        for each in value:
            yield from _words(each, name)
    elif name == "blocks":
        yield html.unescape(re.sub(r"<[^>]*>", "", value))
    elif name in SHOWN and isinstance(value, str):
        yield value
