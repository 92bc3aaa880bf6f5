"""Limits the request rate, and lets only those who are signed in have the page and the socket."""

from cachetools import LRUCache
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from chat_app.auth.logins import Login, digest
from chat_app.backends.errors import BackendError
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.storage.database import DatabaseError
from chat_app.web.callers import LOGIN_COOKIE, USER_COOKIE, address_of, login_of, set_cookie, user_tag
from chat_app.web.frontend import PAGE_PATHS
from chat_app.web.limits import Allowance
from chat_app.web.signin.pages import to_sign_in, unavailable
from chat_app.web.sockets import Socket, bound_to

REMEMBERED_CLIENTS = 10_000


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.per_minute = get_settings().requests_per_minute
        self.allowances: LRUCache[str, Allowance] = LRUCache(REMEMBERED_CLIENTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = HTTPConnection(scope), scope["path"]
        is_free = scope["type"] == "http" and (path.startswith("/assets/") or path == "/healthz")
        if not is_free and not self._allowance_of(request).take():
            await self._too_many(scope)(scope, receive, send)
        elif scope["type"] == "websocket":
            await self._socket(request, receive, send)
        # The page holds no data, so it need not wait until the backend has said whether it has accounts.
        elif PAGE_PATHS.fullmatch(path) and get_services().sign_in.method not in (None, "none"):
            await self._page(request, receive, send)
        else:
            await self.app(scope, receive, send)

    def _allowance_of(self, request: HTTPConnection) -> Allowance:
        """Colleagues may share an address, so a login that is known has an allowance of its own."""
        login = get_services().sign_in.logins.active.get(digest(request.cookies.get(LOGIN_COOKIE, "")))
        client = login.user.id if login else address_of(request)
        return self.allowances.setdefault(client, Allowance(self.per_minute / 60, self.per_minute))

    def _too_many(self, scope: Scope) -> ASGIApp:
        if scope["type"] == "websocket":
            return WebSocketClose()
        message = f"Too many requests. The limit is {self.per_minute} a minute."
        return PlainTextResponse(message, 429, headers={"retry-after": str(max(1, 60 // self.per_minute))})

    async def _socket(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        sign_in, scope = get_services().sign_in, request.scope
        try:
            # While the method is unknown, the socket serves to tell the page why. Its handlers refuse.
            login = await login_of(request) if sign_in.method else sign_in.anonymous
        except (BackendError, DatabaseError):
            login = None
        if login is None:
            await WebSocketClose()(scope, receive, send)
        else:
            await Socket(login, receive, send).serve(self.app, bound_to(login, scope) if login.key else scope)

    async def _page(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        try:
            login = await login_of(request)
            app = self.app if login else to_sign_in(request)
        except (BackendError, DatabaseError) as error:
            login, app = None, unavailable(request, error)
        await app(request.scope, receive, _naming_user(login, send) if login else send)


def _naming_user(login: Login, send: Send) -> Send:
    cookie = Response()
    set_cookie(cookie, USER_COOKIE, user_tag(login.user.id), get_services().sign_in.logins.lifetime)

    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message["headers"], (b"set-cookie", cookie.headers["set-cookie"].encode())]
        await send(message)

    return send_with_cookie
