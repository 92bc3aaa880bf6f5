import base64
import json
import uuid
from pathlib import Path

import httpx
import pytest

from chat_app.backends.errors import BackendError, NotFound
from chat_app.backends.http.client import Http, new_client
from chat_app.backends.langgraph.server import graph_backend
from chat_app.backends.users import ANYONE
from chat_app.redaction import Redactor

STATE = json.loads((Path(__file__).parents[1] / "recordings/lg-tools/state.json").read_text())
STATE["values"]["files"]["/a.png"] = {"content": base64.b64encode(b"\x89PNG").decode(), "encoding": "base64"}


@pytest.fixture
def files():
    transport = httpx.MockTransport(lambda request: httpx.Response(200, json=STATE if request.method == "GET" else []))
    return graph_backend(Http(new_client("http://backend", transport=transport), ANYONE, Redactor())).files(
        str(uuid.uuid4())
    )


async def test_files_are_read_from_state_and_cannot_be_edited(files):
    head = await files.head("/notes.md", 8)
    assert (head.data, head.size, head.writable) == (b"Low tide", 18, False)
    assert (await files.head("/mnt/user-data/outputs/a.png", 8)).data == b"\x89PNG"
    with pytest.raises(NotFound):
        await files.head("/other.md", 8)


@pytest.mark.parametrize(
    ("asked", "data", "described"),
    [("4-7", b"tide", "4-7"), ("12-", b"noon.\n", "12-17"), ("-2", b".\n", "16-17"), ("17-99", b"\n", "17-17")],
)
async def test_ranges_of_a_file_in_state(files, asked, data, described):
    async with files.open("/notes.md", {"range": f"bytes={asked}"}) as download:
        assert (download.status, download.headers["content-range"]) == (206, f"bytes {described}/18")
        assert [chunk async for chunk in download.chunks] == [data]


async def test_a_range_past_the_end_is_refused(files):
    with pytest.raises(BackendError, match="no such range"):
        async with files.open("/notes.md", {"range": "bytes=18-"}):
            pass
