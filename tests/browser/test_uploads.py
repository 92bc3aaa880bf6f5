import asyncio
import base64
import threading

from playwright.sync_api import expect
from starlette.responses import Response

from tests.support.chat import button, composer, expect_idle, open_chat, rows, send
from tests.support.gateway import refusal
from tests.support.uploads import serve_uploads

HAND_OVER = """(target, [type, name]) => {
    const data = new DataTransfer();
    data.items.add(new File([name], name));
    const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    target.dispatchEvent(type === "paste" ? new ClipboardEvent(type, options) : new DragEvent(type, options));
}"""


def pick(page, *files, kind="text/plain"):
    with page.expect_file_chooser() as chooser:
        button(page, "Attach files").click()
    chooser.value.set_files([{"name": name, "mimeType": kind, "buffer": content} for name, content in files])


def expect_attached(page, *names):
    expect(page.locator(".attachments li:has(small:not([role])) [title]:not(button)")).to_have_text(list(names))


def test_files_are_picked_dropped_and_pasted_into_a_new_chat_within_the_limits(page, server, gateway):
    stored = serve_uploads(gateway)
    open_chat(page, server.url)
    composer(page).fill("Compare these")
    pick(page, ("huge.bin", bytes(1025)), ("预算 终稿.xlsx", bytes(range(256))))
    expect(page.get_by_role("alert")).to_have_text("huge.bin was not attached: the limit for one file is 1 KB.")
    expect_attached(page, "预算 终稿.xlsx")
    page.locator(".transcript").evaluate(HAND_OVER, ["drop", "wrong.txt"])
    expect_attached(page, "预算 终稿.xlsx", "wrong.txt")
    composer(page).evaluate(HAND_OVER, ["paste", "预算 终稿.xlsx"])
    expect_attached(page, "预算 终稿.xlsx", "wrong.txt", "预算 终稿 (2).xlsx")
    pick(page, ("fourth.txt", b"4"))
    expect(page.get_by_role("alert")).to_have_text("fourth.txt was not attached: a message takes at most 3 files.")
    button(page, "Remove wrong.txt").click()

    open_chat(page, server.url)
    expect_attached(page, "预算 终稿.xlsx", "预算 终稿 (2).xlsx")
    composer(page).press("Enter")
    run = gateway.next_run()
    assert run.text == "Compare these"
    assert stored == {"预算 终稿.xlsx": bytes(range(256)), "预算 终稿 (2).xlsx": "预算 终稿.xlsx".encode()}
    assert [file["filename"] for file in run.prompt["additional_kwargs"]["files"]] == list(stored)
    assert {path.split("/")[3] for _, path, _ in gateway.requests if path.endswith("/uploads")} == {run.thread.id}
    expect(rows(page, "user")).to_contain_text("预算 终稿 (2).xlsx")
    expect(page.locator(".attachments")).to_have_count(0)


def test_a_message_waits_for_a_slow_upload_and_a_failed_one_can_be_retried(page, server, gateway):
    stored, gives_up = serve_uploads(gateway), threading.Event()

    async def time_out(request):
        await request.body()
        await asyncio.to_thread(gives_up.wait, 30)
        return refusal(504, "Gateway timeout")

    relent = gateway.on("POST", "/uploads$", time_out)
    open_chat(page, server.url, gateway.new_thread())
    pick(page, ("notes.txt", b"three starfish"))
    expect(page.get_by_role("progressbar", name="Uploading notes.txt")).to_be_visible()
    send(page, "Read it")
    expect(page.get_by_text("goes as soon as its files are uploaded")).to_be_visible()
    gives_up.set()
    expect(page.locator(".attachments")).to_contain_text("HTTP 504: Gateway timeout")
    expect(page.get_by_text("notes.txt is not uploaded")).to_be_visible()
    expect(composer(page)).to_have_value("Read it")

    relent()
    gateway.delay("POST", "/uploads$", 0.3)
    button(page, "Retry notes.txt").click()
    composer(page).press("Enter")
    run = gateway.next_run()
    assert run.prompt["additional_kwargs"]["files"][0]["path"] == "/mnt/user-data/uploads/notes.txt"
    assert stored == {"notes.txt": b"three starfish"}

    dot = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
    gateway.on("GET", "/uploads/dot.gif$", lambda _: asyncio.sleep(0, Response(dot)))
    run.answer("Three.")
    expect_idle(page)
    pick(page, ("dot.gif", dot), kind="image/gif")
    expect(page.locator(".attachments img")).to_have_js_property("naturalWidth", 1)
    composer(page).press("Enter")
    gateway.next_run().echo()
    expect(rows(page, "user").locator("img")).to_have_js_property("naturalWidth", 1)


def test_removing_a_chip_in_a_copy_of_the_tab_spares_the_file_that_the_first_tab_sent(page, server, gateway):
    stored = serve_uploads(gateway)
    open_chat(page, server.url)
    pick(page, ("notes.txt", b"three starfish"))
    expect_attached(page, "notes.txt")
    with page.expect_popup() as opened:  # it gets a copy of the session's storage, as a duplicated tab does
        page.evaluate("void window.open(location.href)")
    copy = opened.value
    expect_attached(copy, "notes.txt")
    send(page, "Read it")
    run = gateway.next_run()
    with copy.expect_response(lambda response: response.request.method == "DELETE"):
        button(copy, "Remove notes.txt").click()
    assert (list(stored), list(gateway.threads)) == (["notes.txt"], [run.thread.id])
