import asyncio

import pytest

from chat_app.backends.errors import BackendError
from chat_app.backends.http import transport
from chat_app.backends.http.client import Http, new_client
from chat_app.backends.users import ANYONE
from chat_app.redaction import Redactor

HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"


def chunk(data):
    event = f"event: messages\ndata: {data}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(event), event)


async def read_from(answer):
    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(answer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        port = server.sockets[0].getsockname()[1]
        async with new_client(f"http://127.0.0.1:{port}") as client:
            return [frame.data async for frame in Http(client, ANYONE, Redactor([])).frames("/stream", {})][1:]


async def test_all_that_has_arrived_is_read_in_one_turn(monkeypatch):
    turns = []

    async def wait(self):
        turns.append(self)

    monkeypatch.setattr(transport.RateLimit, "wait", wait)
    sent = [f"{number} " + "潮" * 100 for number in range(150)]

    assert await read_from(HEAD + b"".join(map(chunk, sent)) + b"0\r\n\r\n") == sent
    assert len(turns) == 1


@pytest.mark.parametrize("answer", [b"", b"nonsense\r\n\r\n", HEAD + chunk("a")[:9], HEAD + b"not a size\r\n"])
async def test_a_stream_that_breaks_is_a_backend_error(answer):
    with pytest.raises(BackendError):
        await read_from(answer)


async def test_readers_wait_only_once_their_share_is_used(monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(round(seconds, 2))

    monkeypatch.setattr(transport, "monotonic", lambda: 50.0)
    monkeypatch.setattr(transport, "sleep", sleep)
    turns = transport.RateLimit(per_second=10)
    for _ in range(4):
        await turns.wait()

    assert waits == [0.1, 0.2, 0.3]
