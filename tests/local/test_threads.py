import sqlite3
from contextlib import closing

import pytest

from .conftest import Script, T, run_body


def checkpoint_lines(folder):
    with closing(sqlite3.connect(folder / "checkpoints.sqlite")) as db:
        return db.execute("SELECT count(DISTINCT thread_id) FROM checkpoints").fetchone()[0]


async def test_every_request_needs_the_key(serve):
    client = await serve()
    assert (await client.get("/health")).status_code == 200
    assert (await client.get("/health", headers={"X-Api-Key": "clé".encode()})).status_code == 401
    del client.headers["X-Api-Key"]
    assert [(await client.get(path)).status_code for path in ("/health", T, "/nowhere")] == [401] * 3


async def test_search_lists_pinned_then_newest_and_filters_by_metadata(serve):
    client = await serve()
    for name in ("t2", "t3", "t4"):
        await client.json("POST", "/api/threads", {"thread_id": name, "metadata": {"team": "a", "name": name}})
    await client.json("PATCH", "/api/threads/t2", {"metadata": {"deerflow_pinned": True}})

    async def search(**body):
        return [thread["thread_id"] for thread in await client.json("POST", "/api/threads/search", body)]

    assert await search() == ["t2", "t4", "t3", "t1"]
    assert await search(limit=2, offset=1) == ["t4", "t3"]
    assert await search(metadata={"team": "a", "deerflow_pinned": True}) == ["t2"]


async def test_a_new_name_outlasts_later_turns(serve):
    client = await serve(Script().agent)
    await client.say("  First\nquestion ")
    assert (await client.values())["title"] == "First question"
    await client.json("POST", f"{T}/state", {"values": {"title": "Renamed"}})
    await client.say("Second")
    assert (await client.json("GET", T))["values"]["title"] == "Renamed"


async def test_history_pages_run_from_newest_to_oldest(serve):
    client = await serve(Script().agent)
    for text in "ab":
        await client.say(text)
    newest = await client.json("GET", f"{T}/messages/page?limit=3")
    older = await client.json("GET", f"{T}/messages/page?limit=3&before_seq={newest['next_before_seq']}")
    assert (newest["has_more"], older["has_more"]) == (True, False)
    assert [row["content"] for row in older["data"] + newest["data"]] == await client.history()


async def test_old_checkpoints_go_and_delete_leaves_nothing(serve, tmp_path):
    client = await serve(Script().agent)
    await client.post(f"{T}/uploads", files={"files": ("a.txt", b"a")})
    for text in "abcd":
        await client.say(text)
    assert checkpoint_lines(tmp_path) == 2
    await client.json("DELETE", T)
    assert (await client.get(T)).status_code == 404
    assert (await client.history(), checkpoint_lines(tmp_path), list((tmp_path / "files").iterdir())) == ([], 0, [])


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/api/threads", {"thread_id": "../x"}, 422),
        ("/api/threads/%2E%2E/uploads", {}, 422),
        ("/api/threads/search", {"limit": 0}, 422),
        ("/api/threads/none/runs", run_body("Hi"), 404),
        (f"{T}/runs", {"input": {"messages": []}}, 422),
        (f"{T}/runs", run_body("Hi", stream_mode=["events"]), 422),
        (f"{T}/runs", run_body("Hi", {"type": "system"}), 422),
        (f"{T}/runs/none/cancel", {}, 404),
        (f"{T}/state", {"values": {"title": " "}}, 422),
    ],
)
async def test_bad_requests_are_refused_with_a_reason(serve, path, body, status):
    response = await (await serve()).post(path, json=body)
    assert response.status_code == status
    assert response.json()["detail"]


async def test_an_oversized_body_is_refused(serve, monkeypatch):
    client = await serve()
    monkeypatch.setattr("chat_app.local.app.MAX_JSON_BYTES", 100)
    assert (await client.post(f"{T}/runs", json=run_body("x" * 100))).status_code == 413
