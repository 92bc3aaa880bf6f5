"""Single sign-on: with our own OIDC provider, or relayed to one of the gateway's."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, Annotated

import msgspec
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from chat_app.backends.accounts import CALLBACK_PATH, Refused
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.web.callers import origin_of, set_cookie
from chat_app.web.signin.pages import NO_STORE, destination_of, own_path
from chat_app.web.signin.visits import admit, admit_account, public, sign_in_page

if TYPE_CHECKING:
    from chat_app.auth.oidc import Oidc

FLOW_COOKIE = "threadfold_flow"
FLOW_SECONDS = 600
OWN_CALLBACK = "/auth/callback"


class Flow(msgspec.Struct):
    """What the browser carries to the provider and back, so that any instance can finish what one began."""

    destination: str
    secrets: dict[str, Annotated[str, msgspec.Meta(pattern=r"\A[ -~]+\Z")]]


async def begin_own(request: Request) -> Response:
    return await _leave(request, _oidc().begin(_own_callback(request)))


async def finish_own(request: Request) -> Response:
    async def finish(flow: Flow) -> Response:
        user_id, name = await _oidc().finish(_own_callback(request), request.query_params, flow.secrets)
        return await admit(request, user_id, name, flow.destination)

    return await _come_back(request, finish)


async def begin_relayed(request: Request) -> Response:
    async def begin() -> tuple[str, dict[str, str]]:
        accounts = get_services().sign_in.accounts
        url, cookies = await accounts.begin_sso(request.path_params["provider"], origin_of(request))
        return url, {"cookies": cookies}

    return await _leave(request, begin())


async def finish_relayed(request: Request) -> Response:
    async def finish(flow: Flow) -> Response:
        credentials = await get_services().sign_in.accounts.finish_sso(
            request.path_params["provider"], origin_of(request), request.url.query, flow.secrets.get("cookies", "")
        )
        return await admit_account(request, credentials, flow.destination)

    return await _come_back(request, finish)


async def _leave(request: Request, beginning: Awaitable[tuple[str, dict[str, str]]]) -> Response:
    try:
        url, secrets = await beginning
    except Refused as refusal:
        return await sign_in_page(request, 502, error=refusal.code)
    response = RedirectResponse(url, 303, NO_STORE)
    flow = msgspec.json.encode(Flow(destination_of(request), secrets))
    set_cookie(response, FLOW_COOKIE, urlsafe_b64encode(flow).decode(), FLOW_SECONDS)
    return response


async def _come_back(request: Request, finish: Callable[[Flow], Awaitable[Response]]) -> Response:
    try:
        flow = msgspec.json.decode(urlsafe_b64decode(request.cookies.get(FLOW_COOKIE, "")), type=Flow)
    except (ValueError, msgspec.DecodeError):
        return await sign_in_page(request, 400, error="sso_failed")
    flow.destination = own_path(flow.destination)
    try:
        response = await finish(flow)
    except Refused as refusal:
        response = await sign_in_page(request, 403, error=refusal.code, destination=flow.destination)
    set_cookie(response, FLOW_COOKIE, "", 0)
    return response


def _own_callback(request: Request) -> str:
    return origin_of(request) + get_settings().base_path + OWN_CALLBACK


@cache
def _oidc() -> "Oidc":
    from chat_app.auth.oidc import Oidc  # slow to import, and most servers never need it

    return Oidc(get_settings())


ROUTES = [
    public("/auth/sso", begin_own, "GET", only="oidc"),
    public(OWN_CALLBACK, finish_own, "GET", only="oidc"),
    public("/auth/sso/{provider}", begin_relayed, "GET", only="accounts"),
    public(CALLBACK_PATH + "/{provider}", finish_relayed, "GET", only="accounts"),
]
