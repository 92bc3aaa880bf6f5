"""Signing in and out, and the forms of the gateway's accounts."""

import logging
from urllib.parse import parse_qsl

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from chat_app.auth.throttle import attempt
from chat_app.backends.accounts import Refused
from chat_app.backends.errors import BackendError, SignedOut
from chat_app.services import get_services
from chat_app.storage.database import DatabaseError
from chat_app.web.callers import LOGIN_COOKIE, USER_COOKIE, address_of, login_of, set_cookie
from chat_app.web.signin.pages import destination_of, page, redirect, to_sign_in
from chat_app.web.signin.visits import admit_account, public, sign_in_page

MAX_FORM_BYTES = 16_000
STATUS = {"invalid_credentials": 401, "too_large": 413, "throttled": 429}

logger = logging.getLogger(__name__)


async def show_sign_in(request: Request) -> Response:
    if await login_of(request):
        return redirect(destination_of(request))
    return await sign_in_page(request, note="expired" if LOGIN_COOKIE in request.cookies else "")


async def sign_in(request: Request) -> Response:
    services, address, email, keep = get_services(), address_of(request), "", "on"
    try:
        email, password, keep = await _fields(request, "email", "password", "keep")
        async with attempt(services.database, address, email):
            credentials = await services.sign_in.accounts.sign_in(email, password, address)
    except Refused as refusal:
        logger.info("Refused a sign-in from %s: %s", address, refusal.code)
        return await sign_in_page(request, STATUS.get(refusal.code, 400), error=refusal.code, email=email, keep=keep)
    return await admit_account(request, credentials, destination_of(request), keep == "on")


async def register(request: Request) -> Response:
    services, email, error, keep = get_services(), "", "", "on"
    setup = await services.sign_in.accounts.setup()
    if not setup.needs_setup and not setup.registration_enabled:
        return await sign_in_page(request, 403, error="registration_disabled")
    if request.method == "POST":
        try:
            email, password, repeat, keep = await _fields(request, "email", "password", "repeat", "keep")
            _check_same(password, repeat)
            async with attempt(services.database, address_of(request), email):
                credentials = await services.sign_in.accounts.create(email, password, setup.needs_setup)
            return await admit_account(request, credentials, destination_of(request), keep == "on")
        except Refused as refusal:
            error = refusal.code
    kind = "setup" if setup.needs_setup else "register"
    return page(request, kind, _status(error), action="/auth/register", error=error, email=email, keep=keep)


async def change_password(request: Request) -> Response:
    services, login, error, keep = get_services(), await login_of(request), "", "on"
    if not login or not login.credentials or not login.has_password:
        return to_sign_in(request)
    if request.method == "POST":
        try:
            current, password, repeat, keep = await _fields(request, "current", "password", "repeat", "keep")
            _check_same(password, repeat)
            async with attempt(services.database, address_of(request), login.name):
                credentials = await services.sign_in.accounts.change_password(login.credentials, current, password)
            await services.sign_in.logins.end_all(login.user.id)
            return await admit_account(request, credentials, destination_of(request), keep == "on")
        except SignedOut:
            await services.sign_in.logins.end(request.cookies[LOGIN_COOKIE])
            return to_sign_in(request)
        except Refused as refusal:
            error = "wrong_password" if refusal.code == "invalid_credentials" else refusal.code
    return page(
        request, "password_change", _status(error), action="/auth/password", error=error, email=login.name, keep=keep
    )


async def sign_out(request: Request) -> Response:
    """Needs no backend. If the login cannot be revoked, the browser still loses it, and the page says so."""
    try:
        await get_services().sign_in.logins.end(request.cookies.get(LOGIN_COOKIE, ""))
        response = redirect("/auth/sign-in")
    except DatabaseError as error:
        logger.error("A login could not be revoked: %s", error)
        response = page(request, "unavailable", 503, error="not_revoked")
    for name in (LOGIN_COOKIE, USER_COOKIE):
        set_cookie(response, name, "", 0)
    return response


async def status(request: Request) -> Response:
    """A browser does not say why a socket was refused, so the page asks here."""
    try:
        return Response(status_code=204 if await login_of(request) else 401)
    except (BackendError, DatabaseError):
        return Response(status_code=503)


async def _fields(request: Request, *names: str) -> list[str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise Refused("too_large")
    form = {"keep": "off"} | dict(parse_qsl(body.decode(errors="replace")))  # a box that is not ticked is not sent
    form["email"] = form.get("email", "").strip()
    if not all(form.get(name) for name in names):
        raise Refused("incomplete")
    return [form[name] for name in names]


def _check_same(password: str, repeat: str) -> None:
    if password != repeat:
        raise Refused("passwords_differ")


def _status(error: str) -> int:
    return STATUS.get(error, 400) if error else 200


ROUTES = [
    public("/auth/sign-in", show_sign_in, "GET", only=None),
    public("/auth/sign-in", sign_in, "POST", only="accounts"),
    public("/auth/register", register, "GET", "POST", only="accounts"),
    public("/auth/password", change_password, "GET", "POST", only="accounts"),
    Route("/auth/sign-out", sign_out, methods=["POST"]),
    Route("/auth/status", status, methods=["POST"]),
]
