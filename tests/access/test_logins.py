import asyncio
import json
import re
from contextlib import suppress

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from chat_app.web.signin.words import WORDS
from tests.access.conftest import cookie_from
from tests.support.accounts import PASSWORD
from tests.support.conversation import new_id
from tests.support.servers import wait_until
from tests.support.tab import Tab


def alert(response):
    return re.search(r'role="alert">(.*?)</p>', response.text)[1]


def english(key):
    return WORDS[key]


def coming_from(address):
    return {"X-Forwarded-For": address}


def test_each_request_to_the_backend_carries_only_its_users_cookies(with_accounts):
    site, seen = with_accounts, []
    site.gateway.on("POST", "search", lambda request: asyncio.sleep(0, seen.append(request.headers)))
    for name in ("first", "second"):
        login = site.headers_of(name)
        site.gateway.thread_of(site.gateway.add(name), f"Thread of {name}")
        with Tab(site.server, {"Cookie": login["Cookie"] + "; unrelated=1"}) as tab:
            assert tab.wait_for(f"Thread of {name}").heard.count("Thread of") == tab.heard.count(f"Thread of {name}")
        _, access, csrf = login["Cookie"].split("~")
        assert (seen[-1]["cookie"], seen[-1]["x-csrf-token"]) == (f"access_token={access}; csrf_token={csrf}", csrf)


def test_signing_out_revokes_that_login_though_the_gateway_still_takes_its_token(with_accounts):
    site = with_accounts
    laptop, phone = site.headers_of("first"), site.headers_of("first")
    with Tab(site.server, laptop) as tab:
        site.submit("/auth/sign-out", laptop)
        assert tab.closed.wait(15)
    assert len(site.gateway.tokens) == 2
    assert (site.status(laptop), site.status(phone)) == (401, 204)
    with pytest.raises(InvalidStatus):
        Tab(site.server, laptop)


def test_a_login_that_the_gateway_has_ended_closes_its_socket(with_accounts):
    site, login = with_accounts, with_accounts.headers_of("first")
    person = site.gateway.add("first")
    with Tab(site.server, login, f"/chat/{site.gateway.thread_of(person, turns=1).id}") as tab:
        tab.wait_for("Answer 1")
        site.gateway.expire(person)
        assert tab.closed.wait(30)
    assert site.status(login) == 401


def test_a_cookie_made_of_two_logins_is_none(with_accounts):
    first, second = (with_accounts.headers_of(name)["Cookie"].split("~") for name in ("first", "second"))
    for parts in ([first[0], *second[1:]], first[:1], [*first, "more"]):
        assert with_accounts.status({"Cookie": "~".join(parts)}) == 401


def test_bad_passwords_stop_their_sender_and_not_a_colleague_at_the_same_address(with_accounts):
    site, office = with_accounts, coming_from("198.51.100.1, 203.0.113.7")
    first, second = site.gateway.add("first"), site.gateway.add("second")
    tries = [site.submit("/auth/sign-in", office, email=first.email, password=f"guess {n}") for n in range(6)]
    assert [each.status_code for each in tries] == [401, 401, 401, 401, 429, 429]
    assert (alert(tries[0]), alert(tries[-1])) == (english("invalid_credentials"), english("throttled"))
    assert site.gateway.failures == {"203.0.113.7": 4}
    assert site.submit("/auth/sign-in", office, email=first.email.upper(), password=PASSWORD).status_code == 429
    assert site.submit("/auth/sign-in", office, email=second.email, password=PASSWORD).status_code == 303
    home = coming_from("203.0.113.8")
    assert site.submit("/auth/sign-in", home, email=first.email, password=PASSWORD).status_code == 303


def test_registering_says_what_is_wrong_and_is_offered_only_where_allowed(with_accounts):
    site = with_accounts
    taken = site.gateway.add("first").email

    def register(email, password, repeat=None):
        return site.submit("/auth/register", email=email, password=password, repeat=repeat or password)

    assert alert(register(taken, PASSWORD)) == english("email_already_exists")
    assert alert(register("new@example.com", "short")) == english("weak_password")
    assert alert(register("new@example.com", PASSWORD, "different")) == english("passwords_differ")
    assert alert(register("new@example.com", "x" * 20_000)) == english("too_large")
    assert "<b>" not in register('"><b>', "").text + register('"><b>', "short").text
    assert site.status(cookie_from(register(" new@example.com ", PASSWORD))) == 204
    assert "/auth/register" in site.request("GET", "/auth/sign-in").text
    site.gateway.registration = False
    assert "/auth/register" not in site.request("GET", "/auth/sign-in").text
    assert register("late@example.com", PASSWORD).status_code == 403


def test_a_reset_password_is_changed_first_and_that_ends_the_other_logins(with_accounts):
    site = with_accounts
    person = site.gateway.add("reset", needs_setup=True)
    other = site.headers_of("reset")
    entered = site.submit("/auth/sign-in?next=/chat/a", email=person.email, password=PASSWORD)
    form, login = entered.headers["location"], cookie_from(entered)
    assert form == "/auth/password?next=%2Fchat%2Fa"
    new = {"password": "another phrase", "repeat": "another phrase"}
    assert alert(site.submit(form, login, current="wrong", **new)) == english("wrong_password")
    assert site.status(other) == 204
    changed = site.submit(form, login, current=PASSWORD, **new)
    assert (changed.headers["location"], person.needs_setup) == ("/chat/a", False)
    assert [site.status(each) for each in (other, login, cookie_from(changed))] == [401, 401, 204]


@pytest.mark.parametrize("place", ["//other.test", "/\\other.test", "https://other.test", "/\t/other.test", ""])
def test_signing_in_never_leads_to_another_site(with_accounts, place):
    form = {"email": with_accounts.gateway.add("first").email, "password": PASSWORD}
    assert with_accounts.request("POST", "/auth/sign-in", data=form, params={"next": place}).headers["location"] == "/"


@pytest.mark.parametrize(
    ("headers", "title"),
    [
        ({"Accept-Language": "fr, zh-CN;q=0.9, en;q=0.8"}, "登录"),
        ({"Accept-Language": "zh-CN", "Cookie": "threadfold_lang=en"}, "Sign in"),
        ({"Accept-Language": "en", "Cookie": "threadfold_lang=zh"}, "登录"),
        ({"Accept-Language": "fr"}, "Sign in"),
    ],
)
def test_the_sign_in_page_speaks_the_chosen_language_or_else_the_browsers(with_accounts, headers, title):
    with_accounts.gateway.add("first")
    assert f"<h1>{title}</h1>" in with_accounts.request("GET", "/auth/sign-in", headers).text


def test_the_gateways_own_provider_signs_in_only_the_browser_that_asked(with_accounts):
    site = with_accounts
    site.gateway.single_sign_on = site.gateway.add("corporate", provider="corp")
    link = re.search(r'href="([^"]+)">Continue with Corp', site.request("GET", "/auth/sign-in?next=/chat/a").text)[1]
    left = site.request("GET", link)
    assert alert(site.request("GET", left.headers["location"])) == english("sso_failed")
    back = site.request("GET", left.headers["location"], {"Cookie": left.headers["set-cookie"].partition(";")[0]})
    assert back.headers["location"] == "/chat/a"
    assert "access_token" not in back.cookies
    with Tab(site.server, cookie_from(back)) as tab:
        tab.wait_for("corporate@example.com")


def test_a_proxys_header_counts_once_and_only_from_the_proxy(behind_proxy):
    site = behind_proxy
    assert site.status({"X-User": "first"}) == 204
    assert site.status([("X-User", "first"), ("X-User", "second")]) == 401
    assert "THREADFOLD_TRUSTED_PROXIES" in site.request("GET", "/", follow_redirects=True).text
    with httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.2")) as elsewhere:
        headers = {"X-User": "first"} | coming_from("127.0.0.1")
        assert elsewhere.post(f"{site.server.url}/auth/status", headers=headers).status_code == 401


def test_a_thread_without_an_owners_mark_is_nobodys(behind_proxy):
    thread = behind_proxy.gateway.new_thread("From before sign-in", turns=1)
    with Tab(behind_proxy.server, {"X-User": "default"}, f"/chat/{thread.id}") as tab:
        assert "Answer 1" not in tab.wait_for('"missing"').heard


@pytest.mark.parametrize(
    ("frames", "reason"),
    [
        (["42/_event," + "[" * 100_000], "64 levels of nesting"),
        (['42/_event,["ping"]'] * 100_000, "200 messages a second"),
    ],
    ids=["deep", "fast"],
)
def test_a_socket_past_a_limit_is_closed_with_the_reason(behind_proxy, frames, reason):
    with Tab(behind_proxy.server, {"X-User": "first"}) as tab:
        with suppress(ConnectionClosed):
            for frame in frames:
                tab.socket.send(frame)
        assert tab.closed.wait(15)
    assert f"Closed a socket: The limit is {reason}." in behind_proxy.server.log


def test_the_log_is_json_and_quotes_nothing_that_a_client_sent(behind_proxy):
    server, private = behind_proxy.server, new_id()
    before = len(server.log)
    with Tab(server, {"X-User": "first"}) as tab:
        report = "reflex___state____state.reflex___state____frontend_event_exception_state.handle_frontend_exception"
        tab.call(report, info=private, component_stack=private)
        tab.call(f"no.such.{private}", text=private)
        tab.socket.send(f'42/_event,["client_error",{{"message":"{private}"}}]')
        tab.socket.send(f'42/_event,["event","not JSON {private}"]')
        wait_until(lambda: server.log[before:].count("frontend_exception_handler") == 2, "both reports")
        wait_until(lambda: "EventDeserializationError" in server.log[before:], "the failure")
    assert private not in server.log
    assert all({"time", "level", "message"} <= json.loads(line).keys() for line in server.log[before:].splitlines())
