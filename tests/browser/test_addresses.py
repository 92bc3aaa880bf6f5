"""One build, at every kind of address."""

import ssl

import pytest
from playwright.sync_api import expect

from tests.support.chat import open_chat
from tests.support.nginx import make_certificate
from tests.support.servers import free_port, wait_until


@pytest.fixture
def tls(tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*make_certificate(tmp_path))
    return context


def open_and_hydrate(page, url):
    """Returns the address of the socket over which the server sent state."""
    sockets, refused = [], []
    page.on("console", lambda message: "Content Security Policy" in message.text and refused.append(message.text))
    page.on("response", lambda response: response.ok or "favicon" in response.url or refused.append(response.url))
    page.on("websocket", lambda ws: ws.on("framereceived", lambda frame: '"delta"' in frame and sockets.append(ws.url)))
    page.goto(url, wait_until="commit")
    page.locator("textarea").wait_for()
    wait_until(lambda: page.evaluate("true") and sockets, "state to arrive", timeout=15)
    assert refused == []
    return sockets[0].partition("?")[0]


def test_the_page_connects_to_the_port_it_came_from(start_threadfold, start_relay, page):
    relay = start_relay(start_threadfold(f"http://127.0.0.1:{free_port()}").port)
    assert open_and_hydrate(page, f"{relay.url}/chat/some-thread") == f"ws://127.0.0.1:{relay.port}/_event/"


def test_the_same_build_works_behind_tls_under_a_sub_path(start_threadfold, start_relay, new_page, tls):
    port = free_port()
    relay = start_relay(port, tls=tls)
    public = f"https://localhost:{relay.port}/agents"
    server = start_threadfold(f"http://127.0.0.1:{free_port()}", port=port, env={"THREADFOLD_PUBLIC_URL": public})

    for path in ("", "/chat/some-thread"):
        socket = open_and_hydrate(new_page(ignore_https_errors=True), public + path)
        assert socket == f"wss://localhost:{relay.port}/agents/_event/"
    assert open_and_hydrate(new_page(), server.url) == f"ws://127.0.0.1:{port}/agents/_event/"


def test_a_page_whose_origin_is_refused_names_the_setting(server, start_relay, page):
    # The browser knows only loopback names, so its socket is cut and its question is asked under another origin.
    relay, foreign = start_relay(server.port), {"origin": "https://chat.test"}
    refusal = page.request.post(f"{server.url}/auth/status", headers=foreign)
    page.route("**/auth/status", lambda route: route.fulfill(response=refusal))
    open_chat(page, relay.url)
    relay.go_offline()
    expect(page.get_by_role("alert")).to_contain_text("set THREADFOLD_PUBLIC_URL")
