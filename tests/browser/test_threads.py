import asyncio
import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.chat import button, composer, open_chat, rows, send
from tests.support.conversation import call, result

QUESTION = {"version": 1, "kind": "human_input_request", "request_id": "q", "question": "Which shore?"}
FAKE_NOTIFICATIONS = """
window.notified = [];
window.Notification = class {
  static permission = "granted";
  constructor(title, { body }) { notified.push([title, body]); }
};
document.hasFocus = () => !window.away;
"""


def listed(page):
    return page.locator(".side-heading, .thread-title")


def entry(page, thread):
    return page.locator(f".thread[data-key='{thread.id}']")


def choose(page, menu, item):
    button(page, menu).click()
    page.get_by_role("dialog").get_by_text(item, exact=True).click()


def test_threads_are_renamed_pinned_exported_and_deleted(page, server, gateway):
    old, tides = gateway.new_thread("Old notes"), gateway.new_thread("Tides", turns=130)
    old.updated_at = (datetime.now(UTC) - timedelta(days=90)).isoformat()
    open_chat(page, server.url, tides)
    expect(listed(page)).to_have_text(["Today", "Tides", "Older", "Old notes"])
    expect(page.locator(".usage")).to_contain_text("26.0K tokens")
    expect(page.get_by_role("img", name="The context window is 12% full")).to_be_visible()

    choose(page, "Options for Old notes", "Pin")
    expect(listed(page)).to_have_text(["Pinned", "Old notes", "Today", "Tides"])
    assert old.metadata["deerflow_pinned"] is True

    allow = gateway.refuse("POST", "/state$", 409)
    choose(page, "Chat options", "Rename")
    page.keyboard.type("  <b>Neap</b>   tides")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("cannot be renamed while")
    allow()
    page.keyboard.press("Enter")
    expect(page.locator(".header h1")).to_have_text("<b>Neap</b> tides")
    expect(page).to_have_title("<b>Neap</b> tides · Threadfold")
    expect(button(page, "Chat options")).to_be_focused()
    assert tides.state["title"] == "<b>Neap</b> tides"

    with page.expect_download() as markdown:
        choose(page, "Chat options", "Export as Markdown")
    assert markdown.value.suggested_filename == "b-Neap-b-tides.md"
    assert markdown.value.path().read_text().count("## You") == 130
    with page.expect_download() as data:
        choose(page, "Chat options", "Export as JSON")
    assert json.loads(data.value.path().read_text())["turns"][0]["messages"][1]["text"] == "Answer 1"
    assert page.request.get(f"{server.url.rstrip('/')}/export/nothing.md").status == 404

    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Read and print")).to_have_attribute("href", f"/read/{tides.id}")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(button(page, "Cancel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)

    send(page, "Go on")
    run = gateway.next_run().echo()
    choose(page, "Chat options", "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("will be stopped first")
    button(page, "Delete").click()
    expect(page.locator("main")).to_have_attribute("data-phase", "new")
    expect(listed(page)).to_have_text(["Pinned", "Old notes"])
    assert (run.cancels, list(gateway.threads)) == (1, [old.id])


def test_the_list_goes_on_past_a_thousand_and_keeps_its_place(page, server, gateway):
    threads = [gateway.new_thread(f"Chat {number}") for number in range(1100)]
    open_chat(page, server.url, threads[0])
    expect(button(page, "Chat options")).to_be_visible()
    page.wait_for_function(
        """() => {
          const list = document.querySelector(".threads .scroller");
          list.scrollTop = list.scrollHeight;
          return list.querySelector("[aria-current]");
        }""",
        timeout=40_000,
    )
    assert page.locator(".thread").count() < 80
    page.get_by_role("link", name="Chat 1", exact=True).click()
    expect(page.locator(".header h1")).to_have_text("Chat 1")
    expect(entry(page, threads[0])).to_be_in_viewport()
    page.reload()
    expect(listed(page).nth(1)).to_have_text("Chat 1099")


def test_marks_tell_every_device_which_threads_want_the_user(page, new_page, server, gateway):
    thread = gateway.new_thread("Survey")
    page.add_init_script(FAKE_NOTIFICATIONS)
    open_chat(page, server.url, thread)
    send(page, "Start")
    run = gateway.next_run().echo()
    expect(page).to_have_title("● Survey · Threadfold")
    page.keyboard.press("Control+Shift+O")
    expect(page.locator("main")).to_have_attribute("data-phase", "new")
    expect(entry(page, thread).get_by_role("img", name="Running")).to_be_visible()
    page.evaluate("window.away = true")
    run.say("Done.")
    run.finish()
    expect(page).to_have_title("(1) Threadfold")

    other = open_chat(new_page(), server.url)
    other.get_by_role("link", name="Survey Finished, not seen yet").click()
    expect(entry(page, thread)).to_have_attribute("data-mark", "")
    expect(page).to_have_title("Threadfold")
    assert page.evaluate("notified") == []

    page.evaluate("localStorage.setItem('threadfold:notify', 'on')")
    send(other, "Again")
    run = gateway.next_run().echo()
    ask = call("ask_clarification", question="Which shore?")
    run.say("", ask)
    run.commit(result(ask, "Which shore?", artifact={"human_input": QUESTION}))
    run.finish()
    expect(rows(other, "question")).to_be_visible()
    page.wait_for_function("() => notified.length")
    assert page.evaluate("notified") == [["Survey", "The agent is waiting for you."]]
    page.reload()
    expect(entry(page, thread).get_by_role("img", name="Waiting for you")).to_be_visible()
    expect(other).to_have_title("(1) Survey · Threadfold")
    page.evaluate("window.away = true")
    send(other, "North")
    gateway.next_run().answer("**Twelve** crabs.")
    page.wait_for_function("() => notified.length")
    assert page.evaluate("notified") == [["Survey", "Twelve crabs."]]


def test_the_sidebar_folds_away_and_is_a_sheet_on_a_phone(page, server, gateway):
    thread = gateway.new_thread("A very long title that could never fit on the screen of a phone", turns=1)
    sidebar = page.get_by_role("navigation", name="Chats")
    open_chat(page, server.url)
    button(page, "Skip to the message box").press("Enter")
    expect(composer(page)).to_be_focused()
    page.keyboard.press("Control+b")
    expect(sidebar).to_be_hidden()
    open_chat(page, server.url)
    expect(sidebar).to_be_hidden()
    button(page, "Show the sidebar").click()
    expect(button(page, "Hide the sidebar")).to_be_focused()

    page.set_viewport_size({"width": 390, "height": 844})
    expect(sidebar).to_be_hidden()
    button(page, "Show the sidebar").click()
    expect(sidebar).to_be_visible()
    page.keyboard.press("Escape")
    expect(button(page, "Show the sidebar")).to_be_focused()
    page.keyboard.press("Enter")
    entry(page, thread).get_by_role("link").click()
    expect(sidebar).to_be_hidden()
    expect(rows(page, "answer")).to_have_text("Answer 1")
    expect(button(page, "Chat options")).to_be_in_viewport(ratio=1)
    assert page.locator(".header h1").bounding_box()["height"] < 30
    page.get_by_role("button", name="The context window is 12% full").click()
    expect(page.get_by_role("dialog", name="Token use").locator("dd")).to_have_text(["200", "0", "200", "12%"])
    page.keyboard.press("Escape")

    # DeerFlow still lists the runs of a deleted thread. A new tab has the list read sooner than the next poll would.
    runs = [run.record() for run in thread.runs.values()]
    gateway.on("GET", f"{thread.id}/runs$", lambda _: asyncio.sleep(0, runs))
    del gateway.threads[thread.id]
    open_chat(page.context.new_page(), server.url)
    expect(page.get_by_text("This chat was not found")).to_be_visible()
    expect(rows(page, "answer")).to_have_count(0)
