import asyncio
import re

from playwright.sync_api import expect

from tests.support.chat import button, composer, expect_idle, open_chat, rows, send, transcript
from tests.support.conversation import message


def clipboard_holds(page, text):
    for _ in range(100):
        if page.evaluate("navigator.clipboard.readText()") == text:
            return True
        page.wait_for_timeout(100)
    return False


def test_a_turn_is_copied_regenerated_and_edited(new_page, server, gateway):
    page = new_page(permissions=["clipboard-read", "clipboard-write"], locale="de-DE", timezone_id="Asia/Kolkata")
    thread = gateway.new_thread(turns=1)
    open_chat(page, server.url, thread)
    send(page, "Is *this* safe?")
    run = gateway.next_run().echo()
    footer = page.locator(".turn-footer").nth(1)
    expect(footer).to_contain_text("Working")
    expect(button(page, "Edit message")).to_have_count(0)
    height = footer.bounding_box()["height"]
    run.say("It is **safe**.")
    run.finish()
    expect(footer.locator("time")).to_have_text(re.compile(r"^\d\d?:\d\d$"))
    expect(footer).not_to_contain_text("tokens")
    assert footer.bounding_box()["height"] == height

    button(footer, "Copy answer").click()
    assert clipboard_holds(page, "It is **safe**.")
    button(page, "Copy message").last.click()
    assert clipboard_holds(page, "Is *this* safe?")

    button(page, "Regenerate").click()
    expect(composer(page)).to_be_focused()
    gateway.next_run().answer("Quite safe.")
    expect(rows(page, "answer")).to_have_text(["Answer 1", "Quite safe."])

    field = page.get_by_role("textbox", name="Your message")
    button(page, "Edit message").click()
    field.fill("Dropped")
    field.press("Escape")
    expect(button(page, "Edit message")).to_be_focused()
    page.keyboard.press("Enter")
    expect(field).to_have_value("Is *this* safe?")
    field.fill("安全吗")
    field.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    expect(page.locator(".ask")).to_have_attribute("aria-busy", "false")
    allow = gateway.refuse("POST", "/prepare$", 409, "Not now")
    field.press("Enter")
    expect(page.locator(".ask").get_by_role("alert")).to_contain_text("Not now")
    expect(field).to_have_value("安全吗")
    allow()
    gateway.refuse("POST", "/edit-regenerate/prepare$", 409, "As after a failed subtask or an empty answer")
    button(page, "Save and run").click()
    run = gateway.next_run()
    assert run.text == "安全吗"
    run.answer("安全。")
    expect(rows(page, "answer")).to_have_text(["Answer 1", "安全。"])
    expect(rows(page, "user")).to_have_text(["Question 1", "安全吗"])
    expect_idle(page)
    expect(composer(page)).to_be_focused()
    watched = transcript(page)
    assert transcript(open_chat(page, server.url, thread)) == watched


def test_feedback_outlasts_a_reload_and_a_branch_opens(page, new_page, server, gateway):
    thread, copy, ratings = gateway.new_thread("Tides", turns=2), gateway.new_thread("Tides", turns=1), {}

    async def feedback(request):
        path = request.url.path
        if request.method == "PUT":
            ratings[path] = [await request.json()]
        return ratings.pop(path) if request.method == "DELETE" else ratings.get(path, [])

    async def branch(request):
        assert (await request.json())["message_id"] == thread.rows[1]["content"]["id"]
        return {"thread_id": copy.id}

    for method in ("GET", "PUT", "DELETE"):
        gateway.on(method, "/feedback$", feedback)
    gateway.on("POST", f"{thread.id}/branches$", branch)

    gateway.on("GET", "/api/features$", lambda _: asyncio.sleep(0, {"agents_api": {"enabled": True}}))
    thread.metadata["agent_name"] = "analyst"

    open_chat(page, server.url, thread).get_by_label("Mode", exact=True).select_option("Flash")
    button(page, "Bad answer").first.click()
    expect(button(page, "Bad answer").first).to_have_attribute("aria-pressed", "true")
    assert ratings == {f"/api/threads/{thread.id}/runs/{thread.rows[1]['run_id']}/feedback": [{"rating": -1}]}
    page = open_chat(new_page(), server.url, thread)
    expect(page.locator(".turn-footer [aria-pressed=true]")).to_have_accessible_name("Bad answer")
    button(page, "Bad answer").first.click()
    expect(page.locator(".turn-footer [aria-pressed=true]")).to_have_count(0)
    assert ratings == {}

    button(page, "Branch into a new chat").first.click()
    expect(page).to_have_url(re.compile(copy.id))
    expect(page.locator(".header h1")).to_have_text("↳ Tides")
    expect(rows(page, "answer")).to_have_text(["Answer 1"])
    send(page, "Go on")
    assert gateway.next_run().body["context"].items() >= {"agent_name": "analyst", "mode": "flash"}.items()
    assert copy.metadata["agent_name"] == "analyst"


def test_only_what_the_backend_supports_is_offered(page, server, gateway):
    async def features(_):
        return {"threadfold": {"supports": []}}

    gateway.on("GET", "/api/features$", features)
    button(open_chat(page, server.url, gateway.new_thread(turns=1)), "Chat options").click()
    items = page.get_by_role("dialog").locator("a, button")
    expect(items).to_have_text(["Rename", "Pin", "Read and print", "Export as Markdown", "Export as JSON", "Delete"])
    expect(button(page, "Copy answer")).to_have_count(1)
    expect(page.get_by_role("button", name=re.compile("Attach|Branch|Good answer"))).to_have_count(0)


def test_an_answer_that_was_cut_short_says_so_holds_the_queue_and_can_be_continued(page, server, gateway):
    send(open_chat(page, server.url, gateway.new_thread()), "Go")
    run = gateway.next_run().echo()
    send(page, "Then this")
    queue = page.get_by_role("region", name="Queued messages")
    expect(queue).to_contain_text("Then this")
    run.commit(message("ai", "It begins", response_metadata={"finish_reason": "length"}))
    run.finish()
    expect(page.get_by_text("The answer was cut short.")).to_be_attached()
    expect(queue).to_contain_text("These wait for you")
    button(rows(page, "notice"), "Continue").click()
    assert gateway.next_run().text == "Continue from where you stopped."
