"""Files that the user attaches, on their way to the gateway."""

import secrets
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

import httpx

from chat_app.backends.errors import BackendError, NotFound
from chat_app.backends.langchain.api import Api
from chat_app.backends.langchain.reader import Json
from chat_app.backends.parts import Limits
from chat_app.fold.messages import Attachment

# The backend answers only once it has stored the file, and perhaps converted it.
TIMEOUT = httpx.Timeout(180, connect=5)


@dataclass(frozen=True)
class GatewayUploads:
    api: Api

    async def limits(self) -> Limits:
        """They are the same for every thread, and a new chat has none yet."""
        with suppress(NotFound):
            return await self.api.http.read(_limits, "GET", f"/api/threads/{uuid.uuid4()}/uploads/limits")
        return Limits()

    async def names(self, thread_id: str) -> set[str] | None:
        path = f"{await self.api.thread_path(thread_id)}/uploads/list"
        with suppress(NotFound):
            return await self.api.http.read(_names, "GET", path)
        return None

    async def store(self, thread_id: str, file: Attachment, chunks: AsyncIterator[bytes]) -> Attachment:
        """Passes the chunks on as they come."""
        # httpx builds a multipart body only from files that it can read without awaiting.
        boundary, quoted = secrets.token_hex(16), file.name.replace('"', '\\"')
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="files"; filename="{quoted}"\r\n\r\n'.encode()
        tail = f"\r\n--{boundary}--\r\n".encode()

        async def body() -> AsyncIterator[bytes]:
            yield head
            async for chunk in chunks:
                yield chunk
            yield tail

        headers = {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(len(head) + file.size + len(tail)),
        }
        path = f"{await self.api.thread_path(thread_id)}/uploads"
        return await self.api.http.read(_stored, "POST", path, content=body(), headers=headers, timeout=TIMEOUT)

    async def remove(self, thread_id: str, name: str) -> None:
        await self.api.http.send("DELETE", f"{await self.api.thread_path(thread_id)}/uploads/{quote(name, safe='')}")


def _limits(raw: Json) -> Limits:
    return Limits(*(int(raw.get(key) or 0) for key in ("max_files", "max_file_size", "max_total_size")))


def _names(raw: Json) -> set[str]:
    return {str(each["filename"]) for each in raw["files"]}


def _stored(raw: Json) -> Attachment:
    if not raw["files"]:
        raise BackendError("The backend would not store a file of this name.")
    file = raw["files"][0]
    return Attachment(str(file["filename"]), int(file["size"]), str(file["virtual_path"]))
