"""Serves the built frontend from memory, with the base path written in and each file compressed once."""

import asyncio
import base64
import gzip
import hashlib
import mimetypes
import re
from dataclasses import dataclass
from pathlib import Path

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from chat_app.languages import ENGLISH, LANGUAGES, Language
from chat_app.web.headers import content_policy
from chat_app.web.language import VARY, catalogue_script, language_of

# The frontend is built as if it lived under this path.
BASE_PLACEHOLDER = "/__threadfold_base__"
PAGE_PATHS = re.compile(r"/(chat/[^/]+/?)?")
SOCKET_PATH = "/_event/"
# Python's own table, because the system's can call a script plain text.
MEDIA_TYPES = mimetypes.MimeTypes()


@dataclass(frozen=True)
class File:
    plain: bytes
    gzipped: bytes
    headers: dict[str, str]


class Frontend:
    """Answers everything but the socket, so none of Reflex's other endpoints can be reached."""

    def __init__(self, reflex: ASGIApp, folder: Path, base_path: str) -> None:
        self.reflex = reflex
        self.base_path = base_path
        self.paths = {f"/{path.relative_to(folder).as_posix()}": path for path in folder.rglob("*") if path.is_file()}
        self.pages = {tag: self._load_page(language) for tag, language in LANGUAGES.items()}
        # What the page names is ready for the first visitor. The rest, such as diagrams, loads on demand.
        page = self.pages[ENGLISH.tag].plain
        self.files = {name: self._load(name) for name in self.paths if name.encode() in page}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            app = self.reflex if scope["path"] == SOCKET_PATH else WebSocketClose()
        else:
            app = await self._response(scope)
        await app(scope, receive, send)

    async def _response(self, scope: Scope) -> Response:
        name = scope["path"]
        if PAGE_PATHS.fullmatch(name):
            file = self.pages[language_of(HTTPConnection(scope)).tag]
        elif name in self.paths and not name.endswith(".html"):
            if name not in self.files:
                self.files[name] = await asyncio.to_thread(self._load, name)
            file = self.files[name]
        else:
            return PlainTextResponse("There is nothing at this address.", status_code=404)
        if scope["method"] not in ("GET", "HEAD"):
            return PlainTextResponse("This address can only be read.", status_code=405, headers={"allow": "GET, HEAD"})
        if "gzip" in Headers(scope=scope).get("accept-encoding", ""):
            return Response(file.gzipped, headers=file.headers | {"content-encoding": "gzip"})
        return Response(file.plain, headers=file.headers)

    def _load(self, name: str) -> File:
        # Only the bundler writes to /assets, and it puts a hash of the content in every name.
        caching = "public, max-age=31536000, immutable" if name.startswith("/assets/") else "no-cache"
        media_type = MEDIA_TYPES.guess_type(name)[0] or "application/octet-stream"
        return _file(self._read(name), {"content-type": media_type, "cache-control": caching})

    def _load_page(self, language: Language) -> File:
        html = self._read("/index.html")
        if script := catalogue_script(language):
            html = html.replace(b'<html lang="en"', f'<html lang="{language.tag}"'.encode(), 1)
            html = html.replace(b"</head>", f"<script>{script}</script></head>".encode(), 1)
        if self.base_path:
            html = html.replace(b"</head>", _move_under(self.base_path) + b"</head>", 1)
        scripts = re.findall(rb"<script[^>]*>(.+?)</script>", html, re.DOTALL)
        hashes = [f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}'" for script in scripts]
        headers = {
            "content-type": "text/html; charset=utf-8",
            "cache-control": "no-cache",
            "content-security-policy": content_policy(*hashes),
            "vary": f"accept-encoding, {VARY}",
        }
        return _file(html, headers)

    def _read(self, name: str) -> bytes:
        return self.paths[name].read_bytes().replace(BASE_PLACEHOLDER.encode(), self.base_path.encode())


def _file(content: bytes, headers: dict[str, str]) -> File:
    return File(content, gzip.compress(content, compresslevel=6), {"vary": "accept-encoding"} | headers)


def _move_under(base_path: str) -> bytes:
    """Only the browser can tell a visit that lacks the base path from one whose proxy stripped it."""
    return (
        f'<script>{{const base = "{base_path}", path = location.pathname;'
        'if (!path.startsWith(base + "/")) location.replace(base + (path === base ? "/" : path) + location.search)}'
        "</script>"
    ).encode()
