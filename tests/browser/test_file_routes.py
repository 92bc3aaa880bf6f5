import asyncio
import hashlib

import httpx
import pytest
from playwright.sync_api import expect
from starlette.responses import StreamingResponse

from tests.support.chat import button, open_chat, send
from tests.support.files import OUTPUTS, Folder, Writing
from tests.support.servers import wait_until

PAGE = """<!doctype html><h1>你好</h1>
<button onclick="this.textContent++">0</button><a href="sub/next.html">Next</a><ul></ul>
<script src="beside.js"></script>
<script>
async function attempt(name, action) {
  const outcome = await (async () => action())().then((value) => value, () => "blocked");
  document.querySelector("ul").insertAdjacentHTML("beforeend", `<li id="${name}">${outcome}</li>`);
}
const load = (src) => new Promise((onload, onerror) => Object.assign(new Image(), { onload, onerror, src }));
attempt("script", () => beside);
attempt("data", async () => (await fetch("data.json")).text());
attempt("parent", () => parent.document.title);
attempt("cookie", () => document.cookie);
attempt("storage", () => localStorage.length + sessionStorage.length);
attempt("route", () => fetch("/healthz", { mode: "no-cors" }));
attempt("socket", () => new Promise((onopen, onerror) =>
  Object.assign(new WebSocket(`ws://${location.host}/_event/?EIO=4&transport=websocket`), { onopen, onerror })));
attempt("remote", () => load("REMOTE/canary.png"));
</script>
"""
OUTCOMES = {"script": "here", "data": "[1]", "cookie": "", "storage": "0"} | dict.fromkeys(
    ("parent", "route", "socket", "remote"), "blocked"
)


@pytest.fixture
def folder(gateway, tmp_path):
    return Folder(gateway, tmp_path)


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.url, timeout=15) as client:
        yield client


def test_a_page_runs_in_a_sandbox_in_the_panel_and_in_its_own_tab(page, server, gateway, folder):
    source = PAGE.replace("REMOTE", gateway.url)
    thread = folder.thread_with(
        {"beside.js": "var beside = 'here'", "data.json": "[1]", "sub/next.html": "Second page"}
    )
    open_chat(page, server.url, thread)
    page.evaluate("localStorage.ours = sessionStorage.ours = document.cookie = 'ours=1'")
    send(page, "Build it")
    run = gateway.next_run().echo()
    writing = Writing(run, "a page.html").add("<!doctype html><p style='height: 3000px'>Begun</p>\n")
    frame = page.frame_locator("iframe.page:not(.next)")
    frame.get_by_text("Begun").evaluate("() => new Promise((done) => { onscroll = done; scrollTo(0, 500) })")
    writing.add("<p>More</p>\n")
    expect(frame.get_by_text("More")).to_be_attached()
    expect(frame.locator("html")).to_have_js_property("scrollTop", 500)
    writing.end()
    folder.put("a page.html", source)
    run.finish()

    with page.expect_popup() as popup:
        page.get_by_role("link", name="Open in a new tab").click()
    for shown in (frame, popup.value.frame_locator("iframe")):
        expect(shown.get_by_role("heading")).to_have_text("你好")
        for name, outcome in OUTCOMES.items():
            expect(shown.locator(f"#{name}")).to_have_text(outcome)
        button(shown, "0").click()
        expect(button(shown, "1")).to_be_visible()
        shown.get_by_role("link", name="Next").click()
        expect(shown.locator("body")).to_have_text("Second page")
    assert not [path for _, path, _ in gateway.requests if "canary" in path]

    def policy_of(address):
        return httpx.get(server.url.rstrip("/") + address).headers["content-security-policy"]

    iframe = page.locator("iframe.page:not(.next)")
    first = iframe.get_attribute("src")
    assert "https:" not in policy_of(first)
    folder.put("a page.html", "Plain")
    button(page, "Allow").click()
    expect(button(page, "Block")).to_be_visible()
    expect(frame.locator("body")).to_have_text("Plain")
    allowed = iframe.get_attribute("src")
    assert "https:" in policy_of(allowed)
    assert "expired" in httpx.get(server.url.rstrip("/") + first).text
    assert "beside it" in httpx.get(server.url.rstrip("/") + allowed.replace("/outputs/", "/uploads/")).text


def test_files_come_with_ranges_and_with_our_own_word_on_what_they_are(client, gateway, folder):
    thread = folder.thread_with(dict.fromkeys(("a.js", "a.svg", "a.pdf", "a.mp4", "a.zip", "潮 a.html"), "0123456789"))
    base = f"/files/{thread.id}{OUTPUTS}"
    part = client.get(f"{base}/a.mp4", headers={"range": "bytes=2-4"})
    assert (part.status_code, part.text, part.headers["content-range"]) == (206, "234", "bytes 2-4/10")
    assert client.get(f"{base}/a.mp4", headers={"if-none-match": part.headers["etag"]}).status_code == 304
    assert client.get(f"{base}/a.mp4", headers={"range": "bytes=20-"}).status_code == 416
    assert client.head(f"{base}/a.mp4").headers["content-length"] == "10"

    for name, media_type, sandboxed in [
        ("a.js", "text/plain; charset=utf-8", True),
        ("a.svg", "image/svg+xml", True),
        ("a.zip", "application/octet-stream", True),
        ("a.pdf", "application/pdf", False),
    ]:
        headers = client.get(f"{base}/{name}").headers
        assert (headers["content-type"], headers["x-content-type-options"]) == (media_type, "nosniff")
        assert headers["content-security-policy"].startswith("sandbox;") == sandboxed
    saved = client.get(f"{base}/潮 a.html?download")
    assert saved.headers["content-disposition"] == "attachment; filename*=UTF-8''%E6%BD%AE%20a.html"
    assert saved.text == "0123456789"

    assert client.get(f"/files/{thread.id}/%2e%2e/state").status_code == 404
    gateway.refuse("GET", "/artifacts/", 403)
    assert client.get(f"{base}/潮 a.html").status_code == 403


def test_a_download_is_read_only_as_fast_as_it_is_taken_and_stalls_no_stream(page, server, client, gateway):
    megabytes, progress = 50, {"sent": 0, "closed": False}

    async def pieces():
        try:
            for _ in range(megabytes):
                yield bytes(1 << 20)
                progress["sent"] += 1
        finally:
            progress["closed"] = True

    gateway.on("GET", "/artifacts/", lambda _: asyncio.sleep(0, StreamingResponse(pieces())))
    thread = gateway.new_thread()
    with client.stream("GET", f"/files/{thread.id}{OUTPUTS}/big.bin") as download:
        open_chat(page, server.url, thread)
        send(page, "Still there?")
        gateway.next_run().echo().chunk("a1", "Streaming on")
        expect(page.get_by_text("Streaming on")).to_be_visible()
        assert progress["sent"] < megabytes / 2  # no more than the sockets hold
        assert sum(map(len, download.iter_bytes())) == megabytes << 20
    wait_until(lambda: progress["closed"], "the backend's response to close")


def test_a_text_larger_than_a_socket_message_saves_and_one_past_the_limit_is_refused(client, folder):
    thread = folder.thread_with({"a.txt": "old"})
    address = f"/texts/{thread.id}{OUTPUTS}/a.txt"
    opened = client.get(address).json()
    too_large = client.put(address, json=opened | {"text": "x" * 2_100_000})
    assert (too_large.status_code, too_large.text) == (413, "Only files of up to 2 MB can be edited.")
    assert client.put(address, content=b"{").status_code == 400
    saved = client.put(address, json=opened | {"text": "潮" * 500_000}).json()
    assert saved["sha256"] == hashlib.sha256((folder.directory / "a.txt").read_bytes()).hexdigest() != opened["sha256"]


@pytest.mark.parametrize(("codec", "charset"), [("gbk", "gb18030"), ("utf-16", "utf-16")])
def test_a_text_that_is_not_utf8_is_served_as_it_is_and_never_saved_over(client, gateway, folder, codec, charset):
    data = "姓名,城市\r\n张三,北京\r\n".encode(codec)
    thread = folder.thread_with({"a.csv": data})
    shown = client.get(f"/files/{thread.id}{OUTPUTS}/a.csv")
    assert (shown.content, shown.headers["content-type"]) == (data, f"text/plain; charset={charset}")
    edit = {"text": "new", "sha256": hashlib.sha256(data).hexdigest()}
    refused = client.put(f"/texts/{thread.id}{OUTPUTS}/a.csv", json=edit)
    assert (refused.status_code, "saves only UTF-8" in refused.text) == (415, True)
    assert (folder.directory / "a.csv").read_bytes() == data
