import asyncio
from types import SimpleNamespace

import httpx
import pytest
from starlette.requests import Request

from chat_app.backends.errors import BackendError, NotFound
from chat_app.backends.users import User
from chat_app.fold.messages import Attachment
from chat_app.runs.claims import Claims
from chat_app.runs.follower import FollowerContext
from chat_app.runs.hub import Hub
from chat_app.storage.database import Database
from chat_app.storage.log import RunLog
from chat_app.threads import uploads
from chat_app.threads.attachments import Attachments
from chat_app.web import uploads as routes
from tests.support.uploads import serve_uploads

AWKWARD = bytes(range(256)) + b"\r\n--boundary--\r\n"

RESERVATIONS = uploads.Reservations()


async def chunks(*pieces):
    for piece in pieces:
        yield piece


async def upload(backend, wanted, content=b"x"):
    async with RESERVATIONS.name(backend, "t1", wanted) as name:
        return await backend.uploads.store("t1", Attachment(name, len(content)), chunks(content))


@pytest.fixture
def attachments(monkeypatch, tmp_path):
    database = Database(None, tmp_path)
    attachments = Attachments(Hub(FollowerContext(RunLog(database), Claims(database))))
    monkeypatch.setattr(routes, "get_services", lambda: SimpleNamespace(attachments=attachments))
    return attachments


@pytest.mark.parametrize("name", ["预算 终稿.xlsx", "résumé.pdf", 'a "b"; c=d #?%20.txt', ".env", "é" * 125 + "a.txt"])
async def test_a_name_and_its_bytes_arrive_unchanged_and_can_be_removed(gateway, backend, name):
    stored = serve_uploads(gateway)
    gateway.new_thread(thread_id="t1")
    assert await upload(backend, name, AWKWARD) == Attachment(name, len(AWKWARD), f"/mnt/user-data/uploads/{name}")
    assert stored == {name: AWKWARD}
    await uploads.remove(backend, "t1", name)
    assert not stored


@pytest.mark.parametrize(
    ("wanted", "taken", "name"),
    [
        ("a.txt", ["A.TXT", "a (2).txt"], "a (3).txt"),
        ("../a\\b\r\n.txt", [], ".._a_b__.txt"),
        ("..", [], "file"),
        ("", ["file"], "file (2)"),
        ("港" * 100 + ".txt", ["港" * 83 + ".txt"], "港" * 82 + " (2).txt"),
        ("a." + "b" * 300, [], "a." + "b" * 253),
    ],
)
def test_a_name_is_made_free_and_fit_for_a_file_system(wanted, taken, name):
    assert uploads.free_name(wanted, taken) == name


async def test_files_of_one_name_overwrite_neither_each_other_nor_an_earlier_one(gateway, backend):
    stored, name = serve_uploads(gateway), "n" * 251 + ".txt"
    await upload(backend, name, b"1")
    await asyncio.gather(upload(backend, name, b"2"), upload(backend, name, b"3"))
    assert stored[name] == b"1"
    assert sorted(stored.values()) == [b"1", b"2", b"3"]


async def test_a_chunk_reaches_the_backend_before_the_next_is_read(gateway, backend):
    serve_uploads(gateway)
    loop, arrived = asyncio.get_running_loop(), asyncio.Event()

    async def receive(request):
        async for piece in request.stream():
            if b"first" in piece:
                loop.call_soon_threadsafe(arrived.set)
        return {"files": [{"filename": "a", "size": 9, "virtual_path": "/a"}]}

    async def slowly():
        yield b"first"
        await asyncio.wait_for(arrived.wait(), 15)
        yield b"last"

    gateway.on("POST", "/uploads$", receive)
    assert (await backend.uploads.store("t1", Attachment("a", 9), slowly())).path == "/a"


@pytest.mark.parametrize(
    ("sizes", "reason"),
    [
        ([1, 1025], "2.bin: The limit for one file is 1 KB"),
        ([1, 1, 1, 1], "4.bin: A message takes at most 3 files"),
        ([1024, 1024, 1], "3.bin: The limit for the files of one message is 2 KB"),
    ],
)
async def test_a_refusal_names_the_file_that_breaks_a_limit(gateway, backend, sizes, reason):
    serve_uploads(gateway)
    limits = await uploads.limits(backend)
    files = [Attachment(f"{number}.bin", size) for number, size in enumerate(sizes, 1)]
    limits.check(files[:-1])
    with pytest.raises(BackendError, match=reason):
        limits.check(files)


@pytest.mark.parametrize("stated", [{}, {"max_file_size": 1024}])
async def test_our_own_limit_holds_where_the_backend_allows_more(gateway, backend, attachments, monkeypatch, stated):
    stored = serve_uploads(gateway, stated)
    monkeypatch.setattr(uploads, "get_settings", lambda: SimpleNamespace(max_upload_bytes=4))
    with pytest.raises(BackendError, match="The limit for one file is 4 B"):
        await attachments.upload(backend, "t1", Attachment("a", 5), chunks(b"12345"), in_new_chat=True)
    assert not stored


@pytest.mark.usefixtures("attachments")
async def test_where_we_mark_owners_an_upload_makes_its_thread_and_nobody_else_may_add_to_it(gateway, connection):
    stored = serve_uploads(gateway)

    async def post(user_id, content):
        async def app(scope, receive, send):
            request = Request(scope | {"path_params": {"thread_id": "t1"}}, receive)
            response = await routes.upload(request, await connection.backend(User(user_id, owns_threads=True)))
            await response(scope, receive, send)

        async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
            return await client.post("http://localhost/?name=a.txt&new", content=content)

    assert (await post("first", b"1")).json()["name"] == "a.txt"
    with pytest.raises(NotFound):
        await post("second", b"2")
    with pytest.raises(BackendError, match="must state its length"):
        await post("first", chunks(b"3"))
    assert stored == {"a.txt": b"1"}
