"""Keeps other sites out: by Host against DNS rebinding, and by Origin against forged requests and sockets."""

import ipaddress
import logging
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from chat_app.settings import ENV_PREFIX, Settings, is_loopback

logger = logging.getLogger(__name__)

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
PROBES = ("/healthz", "/readyz")  # asked for under any name
DEFAULT_PORTS = {"http": 80, "https": 443}
ADVICE = f"If that is Threadfold's address, set {ENV_PREFIX}PUBLIC_URL to it."

Origin = tuple[str, str, int]


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.public = _origin(settings.public_url or "")
        self.on_network = not is_loopback(settings.host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        objection = self._objection(scope)
        if objection is None:
            await self.app(scope, receive, send)
        elif scope["type"] == "http":
            await PlainTextResponse(objection, status_code=403)(scope, receive, send)
        else:
            # A browser does not show why a socket was refused.
            logger.warning(objection)
            await WebSocketClose()(scope, receive, send)

    def _objection(self, scope: Scope) -> str | None:
        if scope["type"] == "http" and scope["path"] in PROBES:
            return None
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        asked = _origin(f"http://{host}")
        if not asked or not (self._is_direct(asked[1]) or (self.public and asked[1] == self.public[1])):
            return f"Refused a request for the host {host[:200]!r}. {ADVICE}"
        # Browsers always send Origin with these, so a request without one is not another site's.
        origin = headers.get("origin")
        if origin is None or scope.get("method") in SAFE_METHODS:
            return None
        sender = _origin(origin)
        own = (asked, _origin(f"https://{host}")) if self._is_direct(asked[1]) else ()
        if not sender or sender not in (self.public, *own):
            return f"Refused a request from a page at {origin[:200]!r}. {ADVICE}"
        return None

    def _is_direct(self, host: str) -> bool:
        """Rebinding needs a name, so a bare address is as safe as localhost."""
        try:
            return is_loopback(host) or (self.on_network and bool(ipaddress.ip_address(host)))
        except ValueError:
            return False


def _origin(address: str) -> Origin | None:
    try:
        url = urlsplit(address)
        return (url.scheme, url.hostname, url.port or DEFAULT_PORTS[url.scheme]) if url.hostname else None
    except (ValueError, KeyError):
        return None
