"""Our own OIDC sign-in, in front of the built-in backend."""

import httpx
import pytest
from joserfc.jwk import RSAKey
from playwright.sync_api import expect

from tests.support.chat import expect_idle, rows, send
from tests.support.oidc import CLIENT_ID, CLIENT_SECRET, Provider
from tests.support.servers import Threadfold


@pytest.fixture(scope="module")
def served():
    with Provider() as provider:
        env = {
            "THREADFOLD_OIDC_ISSUER": provider.url,
            "THREADFOLD_OIDC_CLIENT_ID": CLIENT_ID,
            "THREADFOLD_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "THREADFOLD_OIDC_ALLOWED": "Example.com, guest@other.test",
        }
        with Threadfold(env=env) as server:
            yield provider, server
            assert "Traceback" not in server.log
            assert CLIENT_SECRET not in server.log


def claims_of(email):
    return {"sub": email.upper(), "email": email, "email_verified": True}


def enter(page, url, provider, email):
    provider.claims = claims_of(email)
    page.goto(url)
    page.get_by_role("link", name="Continue with single sign-on").click()
    expect(page.locator(".account")).to_contain_text(email)
    return page


def test_two_users_of_the_built_in_backend_are_kept_apart(served, new_page):
    provider, server = served
    first = enter(new_page(), server.url, provider, "first@example.com")
    send(first, "About the salaries")
    expect(first.locator("nav").get_by_role("link", name="About the salaries")).to_be_visible(timeout=60_000)
    expect(rows(first, "answer")).not_to_have_count(0)
    expect_idle(first)

    second = enter(new_page(), first.url, provider, "guest@other.test")
    expect(second).to_have_url(first.url)
    expect(second.locator("main")).to_have_attribute("data-phase", "missing")
    second.goto(server.url)
    expect(second.locator("main")).to_have_attribute("data-phase", "new")
    send(second, "About lunch")
    expect(second.locator("nav").get_by_role("link", name="About lunch")).to_be_visible()
    expect(second.get_by_text("salaries")).to_have_count(0)

    same_person = enter(new_page(), first.url, provider, "first@example.com")
    expect(rows(same_person, "user")).to_have_text("About the salaries")


@pytest.mark.parametrize(
    ("change", "admitted"),
    [
        ({}, True),
        ({"aud": "another-client"}, False),
        ({"iss": "https://other.test"}, False),
        ({"nonce": "another"}, False),
        ({"exp": 1}, False),
        ({"email_verified": False}, False),
        ({"email": "first@not-example.com"}, False),
        ("key", False),
        ("state", False),
    ],
    ids=str,
)
def test_only_a_token_made_for_this_sign_in_and_an_allowed_user_gets_in(served, monkeypatch, change, admitted):
    provider, server = served
    provider.claims = claims_of("first@example.com") | (change if isinstance(change, dict) else {})
    if change == "key":
        monkeypatch.setattr(provider, "signing_key", RSAKey.generate_key())
    with httpx.Client(base_url=server.url, timeout=30) as client:
        callback = client.get(client.get("/auth/sso").headers["location"]).headers["location"]
        assert client.get(callback + "x" * (change == "state")).status_code == (303 if admitted else 403)
        assert client.post("/auth/status").status_code == (204 if admitted else 401)
