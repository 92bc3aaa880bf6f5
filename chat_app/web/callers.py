"""Who sent a request, and from where."""

import ipaddress

from starlette.requests import HTTPConnection
from starlette.responses import Response

from chat_app.auth.logins import Login, digest
from chat_app.services import get_services
from chat_app.settings import get_settings

LOGIN_COOKIE = "threadfold_login"
# Scripts may read this one. It grants nothing, and tells a page whose drafts its storage may hold.
USER_COOKIE = "threadfold_user"


async def login_of(request: HTTPConnection) -> Login | None:
    """Raises if the backend or the database is needed to tell, and does not answer."""
    sign_in = get_services().sign_in
    method = await sign_in.find_method()
    if method == "none":
        return sign_in.anonymous
    if method == "proxy":
        name = _name_from_proxy(request)
        return sign_in.logins.from_proxy(name) if name else None
    return await sign_in.logins.find(request.cookies.get(LOGIN_COOKIE, ""), with_account=method == "accounts")


def address_of(request: HTTPConnection) -> str:
    """Each trusted proxy names the hop before it. What is further left than that, the client wrote."""
    address = _peer(request)
    hops = ",".join(request.headers.getlist("x-forwarded-for")).split(",")
    while hops and _is_trusted(address):
        try:
            address = str(ipaddress.ip_address(hops.pop().strip()))
        except ValueError:
            break
    return address


def origin_of(request: HTTPConnection) -> str:
    settings = get_settings()
    if settings.public_url:
        return settings.public_url.removesuffix(settings.base_path)
    return f"http://{request.headers['host']}"


def set_cookie(response: Response, name: str, value: str, seconds: float | None) -> None:
    settings = get_settings()
    response.set_cookie(
        name,
        value,
        max_age=None if seconds is None else int(seconds),
        path=settings.base_path or "/",
        secure=(settings.public_url or "").startswith("https:"),
        httponly=name != USER_COOKIE,
    )


def user_tag(user_id: str) -> str:
    return digest(user_id)[:16]


def _peer(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""


def _is_trusted(address: str) -> bool:
    return bool(address) and any(ipaddress.ip_address(address) in each for each in get_settings().trusted_proxies)


def _name_from_proxy(request: HTTPConnection) -> str:
    names = request.headers.getlist(get_settings().user_header or "")
    # With two, one may be the client's own.
    if len(names) != 1 or not _is_trusted(_peer(request)):
        return ""
    return names[0].encode("latin-1").decode(errors="backslashreplace").strip()
