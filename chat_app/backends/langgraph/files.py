"""Files in a thread's state, as deepagents keeps them."""

import base64
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from chat_app.backends.errors import BackendError, NotFound
from chat_app.backends.files import MISSING, Download, Files, sha256
from chat_app.backends.langchain.reader import Json
from chat_app.backends.langchain.threads import ServerThreads
from chat_app.render.files.paths import OUTPUTS, absolute

_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")


@dataclass(frozen=True)
class StateFiles(Files):
    """The backend can only send the whole state, so these do pass through memory."""

    threads: ServerThreads
    thread_id: str

    @asynccontextmanager
    async def open(self, path: str, ranges: Mapping[str, str]) -> AsyncIterator[Download]:
        data, version = await self.threads.state(self.thread_id, lambda raw: _state_file(raw, path))
        status, headers = 200, {"accept-ranges": "bytes", "etag": f'"{version}"'}
        asked = _RANGE.fullmatch(ranges.get("range", ""))
        if asked and any(asked.groups()) and ranges.get("if-range", headers["etag"]) == headers["etag"]:
            start = int(asked[1]) if asked[1] else max(0, len(data) - int(asked[2]))
            end = min(len(data), int(asked[2]) + 1) if all(asked.groups()) else len(data)
            if start >= end:
                raise BackendError("The file has no such range.", 416)
            status, headers["content-range"], data = 206, f"bytes {start}-{end - 1}/{len(data)}", data[start:end]
        yield Download(status, headers | {"content-length": str(len(data))}, _at_once(data))


def _state_file(state: Json, path: str) -> tuple[bytes, str]:
    files = {absolute(name): file for name, file in ((state["values"] or {}).get("files") or {}).items()}
    # An answer's relative paths are taken to be in the outputs folder, which here is the root.
    match files.get(path) or files.get(path.removeprefix(OUTPUTS)):
        case {"content": str(content), "encoding": "base64"}:
            data = base64.b64decode(content)
        case {"content": str(content)} | str(content):
            data = content.encode()
        case {"content": list(lines)}:
            data = "\n".join(lines).encode()
        case _:
            raise NotFound(MISSING, 404)
    return data, sha256(data)


async def _at_once(data: bytes) -> AsyncIterator[bytes]:
    yield data
