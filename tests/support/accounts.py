"""The stand-in gateway with auth on: accounts, cookies, CSRF, lockout by address, and threads that have owners."""

import json
import secrets
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from tests.support.conversation import new_id
from tests.support.gateway import Gateway, refusal

PASSWORD = "correct horse battery"


@dataclass
class Person:
    email: str
    password: str = PASSWORD
    provider: str | None = None
    needs_setup: bool = False
    id: str = field(default_factory=new_id)


def failure(status, code):
    return refusal(status, {"code": code, "message": code})


class GatewayWithAccounts(Gateway):
    """It keeps each owner's id in the thread's metadata."""

    def __init__(self, port=0):
        super().__init__(port)
        self.reset()

    def reset(self):
        super().reset()
        self.people, self.tokens = {}, {}
        self.failures = Counter()  # by address
        self.registration = True
        self.single_sign_on = None  # the person that the provider "corp" signs in

    def add(self, name, **options):
        person = Person(f"{name}@example.com", **options)
        return self.people.setdefault(person.email, person)

    def thread_of(self, person, title="A thread", turns=0):
        return self.new_thread(title, turns, metadata={"owner": person.id})

    def expire(self, person):
        self.tokens = {token: each for token, each in self.tokens.items() if each is not person}

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        person = self.tokens.get(request.cookies.get("access_token"))
        reply = await self._auth(request, person) or self._refuse(request, person)
        if reply is None:
            await super().__call__(scope | {"person": person}, receive, send)
        else:
            await (reply if isinstance(reply, Response) else JSONResponse(reply))(scope, receive, send)

    def route(self, request, body):
        if request.method == "POST" and request.url.path in ("/api/threads", "/api/threads/search"):
            body["metadata"] = body["metadata"] | {"owner": request.scope["person"].id}
        return super().route(request, body)

    def _refuse(self, request, person):
        path = request.url.path
        if path == "/health":
            return None
        if request.method != "GET" and request.headers.get("x-csrf-token", 0) != request.cookies.get("csrf_token"):
            return refusal(403, "CSRF token missing")
        if person is None:
            return failure(401, "not_authenticated")
        thread = self.threads.get(path.removeprefix("/api/threads/").partition("/")[0])
        return refusal(404, "Not found") if thread and thread.metadata.get("owner") != person.id else None

    async def _auth(self, request, person):
        match request.method, request.url.path.removeprefix("/api/v1/auth/").split("/"):
            case "GET", ["me"] if person:
                return vars(person) | {"oauth_provider": person.provider, "password": None}
            case "GET", ["setup-status"]:
                return {"needs_setup": not self.people, "registration_enabled": self.registration}
            case "GET", ["providers"]:
                return {"providers": [{"id": "corp", "display_name": "Corp"}] if self.single_sign_on else []}
            case "POST", ["login", "local"]:
                return self._sign_in(await request.form(), request.headers.get("x-real-ip"))
            case "POST", ["initialize" | "register" as kind] if (kind == "register") == bool(self.people):
                return self._create(await request.json())
            case "POST", ["change-password"] if not self._refuse(request, person):
                return self._change_password(person, json.loads(await request.body()))
            case "GET", ["oauth", "corp"]:
                return _begin_sso(request)
            case "GET", ["callback", "corp"]:
                if request.cookies.get("df_oidc_state_corp", 0) != request.query_params.get("state"):
                    return refusal(403, "OIDC state mismatch")
                return self._admit(self.single_sign_on, RedirectResponse("/auth/callback?next=/workspace", 302))
        return None

    def _sign_in(self, form, address):
        if self.failures[address] >= 5:
            return refusal(429, "Too many login attempts. Try again later.")
        person = self.people.get(form["username"])
        if not person or person.password != form["password"]:
            self.failures[address] += 1
            return failure(401, "invalid_credentials")
        del self.failures[address]
        return self._admit(person)

    def _create(self, body):
        if len(body["password"]) < 8:
            return refusal(422, [{"loc": ["body", "password"], "msg": "Too short", "input": body["password"]}])
        if body["email"] in self.people:
            return failure(400, "email_already_exists")
        return self._admit(self.people.setdefault(body["email"], Person(body["email"], body["password"])))

    def _change_password(self, person, body):
        if body["current_password"] != person.password:
            return failure(400, "invalid_credentials")
        person.password = body["new_password"]
        person.needs_setup &= "new_email" not in body
        self.expire(person)
        return self._admit(person)

    def _admit(self, person, response=None):
        response, token = response or JSONResponse({}), f"access.{secrets.token_urlsafe()}"
        self.tokens[token] = person
        response.set_cookie("access_token", token, httponly=True)
        response.set_cookie("csrf_token", f"csrf.{secrets.token_urlsafe()}")
        return response


def _begin_sso(request):
    """The provider agrees at once, so the browser goes straight to the callback."""
    state, path = secrets.token_urlsafe(), "/api/v1/auth/callback/corp"
    origin = f"{request.headers['x-forwarded-proto']}://{request.headers['x-forwarded-host']}"
    response = RedirectResponse(f"{origin}{path}?{urlencode({'code': 'granted', 'state': state})}", 302)
    response.set_cookie("df_oidc_state_corp", state, path=path)
    return response


def sign_in(page, person):
    """On the sign-in page."""
    page.get_by_label("Email").fill(person.email)
    page.get_by_label("Password", exact=True).fill(person.password)
    page.get_by_role("button", name="Sign in").click()
