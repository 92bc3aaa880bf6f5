"""The guard, the headers and the static files, called in process."""

import base64
import hashlib

import httpx
import pytest
from starlette.responses import Response
from starlette.routing import Route

from chat_app.web import app as web
from chat_app.web.frontend import BASE_PLACEHOLDER, Frontend

PUBLIC = "https://chat.test:8443/agents"


async def accept_socket(scope, receive, send):
    await send({"type": "websocket.accept"})


@pytest.fixture
def make_app(configure, tmp_path, monkeypatch):
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets" / "app-1a2b.js").write_text(f'load("{BASE_PLACEHOLDER}/assets/lazy.js")')
    (tmp_path / "icon.svg").write_text("<svg/>")
    (tmp_path / "index.html").write_text(f'<head></head><script>import("{BASE_PLACEHOLDER}/start.js")</script>')
    routes = [
        Route("/change", Response("changed"), methods=["POST"]),
        Route("/preview", Response(headers={"content-security-policy": "sandbox"})),
    ]
    monkeypatch.setattr(web, "ROUTES", web.ROUTES + routes)

    def make(public_url=""):
        return web.wrap(Frontend(accept_socket, tmp_path, configure(public_url=public_url).base_path))

    return make


async def request(app, path, method="GET", **headers):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost:3000") as client:
        return await client.request(method, path, headers={k.replace("_", "-"): v for k, v in headers.items()})


async def socket_opens(app, **headers):
    sent = []

    async def send(message):
        sent.append(message["type"])

    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await app({"type": "websocket", "path": "/_event/", "headers": encoded}, None, send)
    return sent == ["websocket.accept"]


@pytest.mark.parametrize("host", ["localhost:3000", "127.0.0.1:9", "[::1]:3000", "LOCALHOST"])
async def test_loopback_names_are_served_on_any_port(make_app, host):
    assert (await request(make_app(), "/", host=host)).status_code == 200


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "chat.test:8443", "localhost:x", "[", ""])
async def test_another_host_is_refused_with_the_setting_to_change(make_app, host):
    response = await request(make_app(), "/", host=host)
    assert response.status_code == 403
    assert "THREADFOLD_PUBLIC_URL" in response.text
    assert not await socket_opens(make_app(), host=host)


@pytest.mark.parametrize(
    ("public_url", "host", "origin", "allowed"),
    [
        ("", "localhost:3000", "http://localhost:3000", True),
        ("", "localhost:8443", "https://localhost:8443", True),
        ("", "localhost:3000", "http://localhost:3001", False),
        ("", "localhost:3000", "https://other.test", False),
        ("", "localhost:3000", "null", False),
        (PUBLIC, "chat.test:8443", "https://chat.test:8443", True),
        (PUBLIC, "chat.test", "https://chat.test:8443", True),
        (PUBLIC, "127.0.0.1:3000", "https://chat.test:8443", True),
        (PUBLIC, "chat.test:8443", "http://chat.test:8443", False),
        (PUBLIC, "chat.test", "https://chat.test", False),
        ("https://chat.test:443", "chat.test", "https://chat.test", True),
    ],
)
async def test_only_our_own_pages_may_post_or_open_the_socket(make_app, public_url, host, origin, allowed):
    app = make_app(public_url)
    assert (await request(app, "/change", "POST", host=host, origin=origin)).status_code == (200 if allowed else 403)
    assert await socket_opens(app, host=host, origin=origin) == allowed


async def test_the_policy_stops_remote_images_and_framing_unless_a_route_sets_its_own(make_app):
    for path in ("/", "/healthz", "/missing"):
        directives = (await request(make_app(), path)).headers["content-security-policy"].split("; ")
        assert {"img-src 'self' data: blob:", "frame-ancestors 'none'"} <= set(directives)
    assert (await request(make_app(), "/preview")).headers["content-security-policy"] == "sandbox"


async def test_the_page_may_run_its_own_inline_scripts_and_no_others(make_app):
    policy = (await request(make_app(), "/")).headers["content-security-policy"]
    digest = base64.b64encode(hashlib.sha256(b'import("/start.js")').digest()).decode()
    assert f"script-src 'self' 'unsafe-eval' 'sha256-{digest}'" in policy.split("; ")


@pytest.mark.parametrize(
    ("path", "status"),
    [("/", 200), ("/chat/abc", 200), ("/assets/gone.js", 404), ("/_upload", 404), ("/assets/%2e%2e/icon.svg", 404)],
)
async def test_only_pages_and_built_files_are_served(make_app, path, status):
    assert (await request(make_app(), path)).status_code == status


async def test_hashed_files_are_compressed_and_cached_for_good(make_app):
    script = await request(make_app(), "/assets/app-1a2b.js")
    assert script.headers["content-encoding"] == "gzip"
    assert "immutable" in script.headers["cache-control"]
    assert "content-encoding" not in (await request(make_app(), "/", accept_encoding="identity")).headers
    for path in ("/", "/icon.svg"):
        assert (await request(make_app(), path)).headers["cache-control"] == "no-cache"


@pytest.mark.parametrize("prefix", ["/agents", ""])
async def test_a_sub_path_works_whether_or_not_the_proxy_strips_it(make_app, prefix):
    app = make_app(PUBLIC)
    assert (await request(app, f"{prefix}/assets/app-1a2b.js")).text == 'load("/agents/assets/lazy.js")'
    assert (await request(app, f"{prefix}/healthz")).text == "ok"
