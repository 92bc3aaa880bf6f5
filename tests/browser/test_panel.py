import asyncio
import threading

import pytest
from playwright.sync_api import expect
from starlette.responses import PlainTextResponse

from tests.support.chat import button, composer, expect_idle, open_chat, rows, send
from tests.support.conversation import call, result
from tests.support.files import OUTPUTS, Folder, Writing
from tests.support.servers import wait_until


@pytest.fixture
def folder(gateway, tmp_path):
    return Folder(gateway, tmp_path)


def panel(page):
    return page.get_by_role("complementary", name="Files")


def body(page):
    return page.locator(".panel-body")


def pick(page, name):
    panel(page).get_by_role("combobox").select_option(label=name)


def start_run(page, gateway):
    send(page, "Write it")
    return gateway.next_run().echo()


def test_a_write_previews_as_it_streams_and_ends_on_the_real_file(page, server, gateway, folder):
    open_chat(page, server.url, gateway.new_thread())
    run = start_run(page, gateway)
    writing = Writing(run, "report.md").add("# Tides\n\nStatus: draft\n\napi_key=abcdef123456\n\n")
    expect(body(page).get_by_role("heading")).to_have_text("Tides")
    expect(body(page)).to_contain_text("api_key=[redacted]")
    expect(button(page, "Edit the file")).to_have_count(0)
    expect(composer(page)).to_be_focused()
    writing.end()
    Writing(run, "report.md").add("Appendix\n").end(append=True)
    expect(body(page).locator("p")).to_have_text(["Status: draft", "api_key=[redacted]", "Appendix"])

    edit = call("str_replace", path=f"{OUTPUTS}/report.md", old_str="draft", new_str="final")
    run.say("", edit)
    run.commit(result(edit, "OK"))
    expect(body(page)).to_contain_text("Status: final")
    button(page, "Changes").click()
    expect(body(page).locator("del, ins")).to_have_text(["-Status: draft", "+Status: final"])
    button(page, "Preview").click()

    Writing(run, "report.md").add("# Refused\n").end("Error: read the file first")
    expect(panel(page)).to_contain_text("This write did not succeed")
    expect(body(page)).to_have_text("# Refused")

    change = {"path": f"{OUTPUTS}/report.md", "status": "created", "additions": 1, "diff": "--- a\n+++ b\n+Changed"}
    secret = {"path": f"{OUTPUTS}/.env", "status": "modified", "diff_unavailable_reason": "sensitive"}
    recorded, card = threading.Event(), page.locator(".edits")

    async def record(_):
        await asyncio.to_thread(recorded.wait, 15)
        return {"files": [change, secret]}

    gateway.on("GET", f"{run.id}/workspace-changes", record)
    folder.put("report.md", "Changed by a command. api_key=abcdef123456")
    run.finish()
    expect(body(page)).to_have_text("Changed by a command. api_key=abcdef123456")
    page.get_by_role("button", name="Open outputs/report.md").nth(2).click()
    expect(body(page).locator("ins")).to_have_text("+Status: final")

    expect(card).to_have_text("Edited 1 filereport.md")
    recorded.set()
    expect(card).to_have_text("Edited 2 files.env, report.md+1−0")
    card.click()
    expect(body(page).locator(".diff")).to_have_text("+Changed")
    expect(body(page)).to_contain_text("it may hold secrets")
    button(page, "outputs/report.md").click()
    expect(body(page)).to_contain_text("Changed by a command")

    run, look = start_run(page, gateway), call("bash", command="ls")
    gateway.on("GET", f"{run.id}/workspace-changes", lambda _: asyncio.sleep(0, {"files": []}))
    run.say("", look)
    run.commit(result(look, "report.md"))
    run.finish()
    wait_until(lambda: f"{run.id}/workspace-changes" in str(gateway.requests), "the record to be asked for")
    open_chat(page.context.new_page(), server.url, run.thread)
    for tab in page.context.pages:
        expect(tab.locator(".edits")).to_have_text(["Edited 2 files.env, report.md+1−0"])


def test_the_panel_survives_a_reload_with_late_history_and_belongs_to_its_thread_and_tab(page, server, gateway, folder):
    thread = folder.thread_with({"a.md": "First", "b.md": "Second"})
    gateway.new_thread("No files", turns=1)
    open_chat(page, server.url, thread)
    button(page, "Files").click()
    pick(page, "a.md")
    expect(body(page)).to_have_text("First")

    painted = threading.Event()

    async def late(_):
        await asyncio.gather(asyncio.sleep(2), asyncio.to_thread(painted.wait, 15))

    undo = gateway.on("GET", "/state$|/messages/page$", late)
    page.reload()
    expect(body(page)).to_have_text("First")
    expect(panel(page).get_by_role("option")).to_have_text(["a.md", "b.md"])
    expect(page.locator("main")).to_have_attribute("data-phase", "loading")
    thread.state["artifacts"] = [f"{OUTPUTS}/a.md", folder.put("c.md", "Third")]
    painted.set()
    expect(panel(page).get_by_role("option")).to_have_text(["a.md", "c.md"])
    expect(body(page)).to_have_text("First")
    undo()

    page.get_by_role("link", name="No files").click()
    expect(panel(page)).to_have_count(0)
    expect(button(page, "Files")).to_have_count(0)
    page.go_back()
    expect(body(page)).to_have_text("First")
    other_tab = open_chat(page.context.new_page(), server.url, thread)
    expect(button(other_tab, "Files")).to_have_attribute("aria-expanded", "false")


def test_the_panel_opens_from_a_timer_that_a_switch_cancels_and_not_after_it_was_closed(page, server, gateway, folder):
    thread = gateway.new_thread()
    gateway.new_thread("Elsewhere", turns=1)
    # The panel's timer is held, so that the test decides when it fires.
    page.add_init_script(
        """const [set, clear] = [setTimeout, clearTimeout];
        window.held = new Map();
        window.setTimeout = (run, ms, ...rest) => {
          if (!String(run).includes("matchMedia")) return set(run, ms, ...rest);
          held.set(run, run);
          return run;
        };
        window.clearTimeout = (id) => held.delete(id) || clear(id);"""
    )
    open_chat(page, server.url, thread)
    run = start_run(page, gateway)
    writing = Writing(run, "a.md").add("One\n")
    page.wait_for_function("held.size === 1")
    expect(panel(page)).to_have_count(0)
    page.get_by_role("link", name="Elsewhere").click()
    page.wait_for_function("held.size === 0")

    page.go_back()
    page.wait_for_function("held.size === 1")
    page.evaluate("held.forEach((run) => run())")
    expect(body(page)).to_have_text("One")
    button(page, "Close the file panel").click()
    expect(panel(page)).to_have_count(0)

    writing.end()
    Writing(run, "b.md").add("Two\n").end()
    page.reload()
    opener = page.get_by_role("button", name="Open outputs/b.md")
    expect(opener).to_be_visible()
    expect(button(page, "Files")).to_be_visible()
    assert page.evaluate("held.size") == 0
    expect(panel(page)).to_have_count(0)
    opener.click()
    expect(body(page)).to_have_text("Two")


def test_on_a_phone_the_panel_is_a_drawer_that_waits_to_be_asked(new_page, server, gateway, folder):
    page = open_chat(new_page(viewport={"width": 390, "height": 800}), server.url, gateway.new_thread())
    run = start_run(page, gateway)
    label = "Save the notes on the tides of the north shore before going on to the south"
    Writing(run, "a.md").add("One\n").end(description=label)
    assert page.get_by_text(label).evaluate("label => label.scrollWidth <= label.clientWidth")
    expect(button(page, "Files")).to_be_visible()
    page.evaluate("new Promise((done) => setTimeout(done, 200))")  # behind the panel's timer in the page's queue
    present = call("present_files", filepaths=[folder.put("a.md", "| One |\n|---|")])
    run.say("", present)
    run.commit(result(present, "Presented"))
    run.finish()
    expect_idle(page)
    expect(panel(page)).to_have_count(0)

    card = button(rows(page, "files"), "a.md")
    card.click()
    expect(body(page).locator("th")).to_have_text("One")
    expect(panel(page)).to_be_focused()
    assert panel(page).bounding_box()["width"] == 390
    button(page, "Show the table full screen").click()
    button(page.get_by_role("dialog", name="Table"), "Close").click()
    expect(button(page, "Show the table full screen")).to_be_focused()
    page.keyboard.press("Escape")
    expect(card).to_be_focused()


def test_the_chat_keeps_its_place_when_the_drawer_becomes_a_panel(new_page, server, gateway, folder):
    page, thread = new_page(viewport={"width": 390, "height": 800}), gateway.new_thread()
    thread.add_turn("And the rest?", "".join(f"Tide {number} is low.\n\n" for number in range(100)))
    thread.state["artifacts"] = [f"{OUTPUTS}/notes.md"]
    open_chat(page, server.url, thread)
    expect(page.get_by_text("Tide 99 ")).to_be_in_viewport()
    page.locator(".transcript .scroller").evaluate("list => list.scrollBy(0, -400)")
    expect(page.get_by_text("Tide 80 ")).to_be_in_viewport()
    button(page, "Files").click()
    expect(panel(page)).to_be_visible()

    page.set_viewport_size({"width": 1200, "height": 800})
    page.evaluate("async () => { for (let n = 0; n < 10; n++) await new Promise(requestAnimationFrame) }")
    expect(page.get_by_text("Tide 80 ")).to_be_in_viewport()


def test_each_kind_of_file_previews_or_says_why_not(page, server, gateway, folder):
    odd, latin = "潮 #1? 100%41.csv", "Ort;Preis\r\nKöln;4,50 €\r\n".encode("cp1252")
    files = {
        odd: "\ufeffDepths;\r\nport;depth\r\nBrest;4,5\r\n",
        "raw.md": '<style>main{display:none}</style><iframe srcdoc="x"></iframe> [a](javascript:x) ![dot](dot.svg)',
        "dot.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>',
        "large.log": "The start\n" + ("x" * 999 + "\n") * 1100 + "The end",
        "huge.log": "x" * (11 << 20),
        "tides.skill": b"PK\x03\x04",
        "bare.skill": b"PK\x03\x04",
        "wide.csv": ",".join(f"column {number}" for number in range(30)),
        "empty.txt": "",
        "core.dump": bytes(range(256)),
        "latin.csv": latin,
    }
    thread = folder.thread_with(files)
    skill = PlainTextResponse("---\nname: tides\n---\n# Reading tides")
    gateway.on("GET", "/tides.skill/SKILL.md$", lambda _: asyncio.sleep(0, skill))
    thread.add_turn("Draw", f"![chart]({OUTPUTS}/dot.svg)")
    thread.state["artifacts"].insert(0, f"{OUTPUTS}/gone.txt")
    open_chat(page, server.url, thread)
    expect(page.get_by_role("img", name="chart")).to_have_js_property("naturalWidth", 7)

    run, click = start_run(page, gateway), call("browser_click", ref=1)
    frame = folder.put(".browser-frames/1.svg", files["dot.svg"])
    run.say("", click)
    seen = result(click, "Clicked", additional_kwargs={"browser_view": {"screenshot": frame}})
    run.commit(seen, artifacts=[*thread.state["artifacts"], frame])
    run.finish()
    expect(page.get_by_role("img", name="What the browser showed")).to_have_js_property("naturalWidth", 7)
    expect_idle(page)

    button(page, "Files").click()
    expect(body(page).locator("th, td")).to_have_text(["Ort", "Preis", "Köln", "4,50 €"])
    expect(panel(page)).to_contain_text("Windows-1252")
    expect(panel(page)).to_contain_text("the backend saves only UTF-8")
    expect(button(page, "Edit the file")).to_have_count(0)
    with page.expect_download() as download:
        panel(page).get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == latin

    pick(page, odd)
    expect(body(page).locator("caption, th, td")).to_have_text(["Depths", "port", "depth", "Brest", "4,5"])
    with page.expect_download() as download:
        panel(page).get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == files[odd].encode()

    pick(page, "wide.csv")
    body(page).get_by_text("column 29").scroll_into_view_if_needed()
    expect(body(page).get_by_text("column 29")).to_be_in_viewport()

    pick(page, "raw.md")
    expect(body(page).get_by_role("img")).to_have_js_property("naturalWidth", 7)
    expect(body(page).locator("style, iframe, a[href^=javascript]")).to_have_count(0)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button(page, "Copy the file's text").click()
    wait_until(lambda: page.evaluate("navigator.clipboard.readText()") == files["raw.md"], "the text to be copied")

    pick(page, "large.log")
    expect(body(page)).to_contain_text("The start")
    expect(panel(page)).to_contain_text("Only the start of this file is shown")
    button(page, "Load full file").click()
    page.wait_for_function(
        """() => {
          const list = document.querySelector(".panel-rows .scroller");
          list.scrollTop = list.scrollHeight;
          return list.textContent.includes("The end");
        }"""
    )
    pick(page, "huge.log")
    expect(panel(page)).to_contain_text("it is larger than 10 MB")
    expect(button(page, "Load full file")).to_have_count(0)

    pick(page, "tides.skill")
    expect(body(page).get_by_role("heading")).to_have_text("Reading tides")
    expect(body(page).locator("code")).to_have_text("name: tides")
    expect(button(page, "Edit the file")).to_have_count(0)
    notes = {"empty.txt": "is empty", "bare.skill": "no preview", "gone.txt": "does not exist", "core.dump": "not text"}
    for name, words in notes.items():
        pick(page, name)
        expect(panel(page)).to_contain_text(words)

    width = panel(page).bounding_box()["width"]
    page.get_by_role("separator", name="Resize the file panel").press("ArrowLeft")
    assert panel(page).bounding_box()["width"] > width


def test_the_editor_keeps_edits_and_line_ends_and_notices_a_conflict(page, server, gateway, folder):
    file = folder.directory / "a.txt"
    open_chat(page, server.url, folder.thread_with({"b.txt": "Other", "a.txt": "\ufeffone\r\ntwo\r\n"}))
    button(page, "Files").click()
    button(page, "Edit the file").click()
    field = panel(page).get_by_role("textbox")
    expect(field).to_have_value("one\ntwo\n")
    field.fill("one\n2\n")
    pick(page, "b.txt")
    expect(body(page)).to_have_text("Other")
    pick(page, "a.txt")
    button(page, "Edit the file").click()
    expect(field).to_have_value("one\n2\n")
    button(page, "Save").click()
    expect(panel(page)).to_contain_text("No unsaved edits")
    assert file.read_bytes() == "\ufeffone\r\n2\r\n".encode()

    field.fill("mine\n")
    folder.put("a.txt", "theirs\n")
    button(page, "Save").click()
    expect(panel(page)).to_contain_text("This file has changed since you began")
    assert file.read_bytes() == b"theirs\n"
    button(page, "Overwrite").click()
    expect(panel(page)).to_contain_text("No unsaved edits")
    assert file.read_bytes() == b"mine\n"

    run = start_run(page, gateway)
    expect(panel(page)).to_contain_text("Save when the run has ended")
    folder.put("a.txt", "the agent's\n")
    run.finish()
    expect(field).to_have_value("the agent's\n")
