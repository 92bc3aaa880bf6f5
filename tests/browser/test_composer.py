import asyncio
import re

from playwright.sync_api import expect

from tests.support.chat import button, composer, expect_idle, open_chat, rows, send
from tests.support.conversation import message
from tests.support.gateway import MODELS, Gateway
from tests.support.questions import ask
from tests.support.servers import free_port


def serve(gateway, method, pattern, reply):
    return gateway.on(method, pattern, lambda _: asyncio.sleep(0, reply))


def switch_to(page, title):
    page.get_by_role("link", name=title).click()
    expect(page.get_by_role("heading", name=title)).to_be_visible()


def picker(page, name):
    return page.get_by_role("combobox", name=name, exact=True)


def expect_queued(page, *texts):
    expect(page.locator(".queued-text")).to_have_text(list(texts))


def test_keys_write_send_stop_and_recall(page, server, gateway):
    field = composer(open_chat(page, server.url, gateway.new_thread(turns=1)))
    expect(field).to_be_focused()
    page.keyboard.type("  cp $A <b>*x*</b>")
    for composing in ({"isComposing": True}, {"keyCode": 229}):
        field.dispatch_event("keydown", {"key": "Enter"} | composing)
    page.keyboard.press("Shift+Enter")
    page.keyboard.insert_text("\t港")
    page.keyboard.press("Enter")
    run, typed = gateway.next_run().echo(), "  cp $A <b>*x*</b>\n\t港"
    assert run.text == page.locator(".bubble").last.text_content() == typed

    sentence = "No key is lost while the answer streams"
    for key in sentence:
        for _ in range(5):
            run.chunk("a1", "word ")
        page.keyboard.type(key)
    page.keyboard.press("ArrowUp")
    expect(field).to_have_value(sentence)

    page.keyboard.press("Control+k")
    expect(page.locator("dialog[open]")).to_be_visible()
    page.keyboard.press("Escape")
    run.chunk("a1", "still going")
    expect(page.get_by_text("still going")).to_be_visible()
    field.fill("")
    assert run.cancels == 0
    page.keyboard.press("Escape")
    expect(rows(page, "notice")).to_contain_text("Stopped")

    for key, text in [("Up", typed), ("Up", "Question 1"), ("Up", "Question 1"), ("Down", typed), ("Down", "")]:
        page.keyboard.press(f"Arrow{key}")
        expect(field).to_have_value(text)


TYPE_AS_THE_ADDRESS_CHANGES = """() => {
    const replaceState = history.replaceState.bind(history);
    history.replaceState = (...given) => {
        replaceState(...given);
        history.replaceState = replaceState;
        document.execCommand("insertText", false, "Second");
        document.querySelector("#composer").form.requestSubmit();
        document.execCommand("insertText", false, "Thi");
    };
}"""


def test_typing_goes_on_into_the_chat_that_a_first_message_begins(page, server, gateway):
    open_chat(page, server.url).evaluate(TYPE_AS_THE_ADDRESS_CHANGES)
    send(page, "First")
    run = gateway.next_run()
    expect_queued(page, "Second")
    page.keyboard.type("rd")
    expect(composer(page)).to_have_value("Third")
    page.get_by_role("link", name="New chat").first.click()
    expect(page.locator("main")).to_have_attribute("data-phase", "new")
    expect(composer(page)).to_have_value("")
    assert list(gateway.threads.values()) == [run.thread]
    page.go_back()
    expect(composer(page)).to_have_value("Third")


def test_the_escape_that_ends_a_word_in_an_input_method_does_nothing_else(page, server, gateway):
    def escape_in(field):
        """Both as most browsers send it, and as Safari does."""
        field.focus()
        field.dispatch_event("keydown", {"key": "Escape", "isComposing": True})
        keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Escape", "windowsVirtualKeyCode": 229})
        page.keyboard.type("!")
        expect(field).to_have_value(re.compile("!"))

    thread = gateway.new_thread("Ferry", turns=1)
    keyboard = page.context.new_cdp_session(open_chat(page, server.url, thread))
    button(page, "Edit message").click()
    escape_in(page.get_by_label("Your message"))
    page.keyboard.press("Escape")
    page.keyboard.press("Control+k")
    escape_in(page.locator("dialog[open] input"))
    page.keyboard.press("Escape")

    send(page, "Go on")
    run = gateway.next_run().echo()
    send(page, "Later")
    button(page, "Edit queued message").click()
    escape_in(page.get_by_role("textbox", name="Queued message"))
    escape_in(composer(page))
    run.answer("Not stopped")
    expect(rows(page, "answer").last).to_have_text("Not stopped")
    assert run.cancels == 0


def test_a_draft_stays_with_its_thread_through_refusals_and_reloads(page, server, gateway):
    first, _ = gateway.new_thread("First"), gateway.new_thread("Second")
    field = composer(open_chat(page, server.url, first))
    expect(picker(page, "Model")).to_be_visible()
    send(page, "港" * 70_000)
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 200 KB")
    assert len(field.input_value()) == 70_000
    field.press("Backspace")
    expect(page.get_by_role("alert")).to_be_visible()
    field.fill("港" * 100)
    expect(page.get_by_role("alert")).to_have_count(0)

    for status, cause in [(400, "No such model"), (503, "HTTP 503")]:
        relent = gateway.refuse("POST", "/runs$", status, "No such model")
        send(page, "One\n\nTwo")
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(field).to_have_value("One\n\nTwo")
        expect(rows(page, "user")).to_have_count(0)
        relent()

    switch_to(page, "Second")
    expect(field).to_have_value("")
    field.fill("For the second")
    page.reload()
    expect(field).to_have_value("For the second")
    switch_to(page, "First")
    field.press("Enter")
    assert gateway.next_run().text == "One\n\nTwo"


def test_a_draft_outlasts_a_backend_that_is_down_and_a_follow_up_our_own_crash(page, start_threadfold):
    port = free_port()
    server = start_threadfold(f"http://127.0.0.1:{port}")
    page.goto(server.url)
    expect(page.get_by_text("Cannot connect to the backend")).to_be_visible()
    send(page, "First")
    expect(page.get_by_role("alert")).to_contain_text("Cannot connect to the backend")
    with Gateway(port) as gateway:
        expect(picker(page, "Model")).to_be_visible()
        composer(page).press("Enter")
        run = gateway.next_run()
        send(page, "Second")
        expect_queued(page, "Second")
        server.kill()
        run.answer("One")
        open_chat(page, server.start().url)
        gateway.next_run().answer("Two")
        open_chat(page, server.url, run.thread)
        expect(rows(page, "user")).to_have_text(["First", "Second"])
        expect(rows(page, "answer")).to_have_text(["One", "Two"])
    send(page, "Third")
    expect(page.get_by_role("alert")).to_contain_text("Cannot connect to the backend")
    expect(composer(page)).to_have_value("Third")


def test_messages_sent_into_a_dead_socket_show_at_once_and_run_once_in_order(page, server, gateway, start_relay):
    relay = start_relay(server.port)
    open_chat(page, relay.url)
    relay.delay = 0.1
    relay.stall()
    send(page, "First")
    send(page, "Second")
    expect(rows(page, "user")).to_have_text("First")
    expect(page.locator(".queueing")).to_have_text("Second")
    composer(page).fill("Third, unsent")
    relay.drop()
    relay.go_online()
    run = gateway.next_run()
    relay.drop()  # the receipt is still on its way
    expect_queued(page, "Second")
    run.answer("One")
    gateway.next_run().answer("Two")
    expect(rows(page, "answer")).to_have_text(["One", "Two"])
    expect(rows(page, "user")).to_have_text(["First", "Second"])
    expect(composer(page)).to_have_value("Third, unsent")
    assert [run.text for thread in gateway.threads.values() for run in thread.runs.values()] == ["First", "Second"]


def test_follow_ups_are_queued_edited_held_after_stop_and_sent_unwatched(page, server, gateway):
    thread = gateway.new_thread("Busy")
    open_chat(page, server.url, thread)
    run = thread.start_elsewhere("From another client").echo()
    for text in ("Second", "Mistake", "Third"):
        send(page, text)
    expect_queued(page, "Second", "Mistake", "Third")
    button(page, "Remove queued message").nth(1).click()
    button(page, "Edit queued message").first.click()
    editor = page.get_by_role("textbox", name="Queued message")
    editor.fill("Abandoned")
    expect(page.locator(".queue").get_by_role("status")).to_contain_text("waits until you save or cancel")
    editor.press("Escape")
    button(page.locator(".queue li", has_text="Second"), "Edit queued message").click()
    expect(editor).to_have_value("Second")
    editor.fill("Second, edited")
    editor.press("Enter")
    expect_queued(page, "Second, edited", "Third")
    assert run.cancels == 0

    button(page, "Stop").click()
    expect(page.locator(".queue")).to_contain_text("These wait for you")
    open_chat(page, server.url, thread)
    expect_queued(page, "Second, edited", "Third")
    button(page, "Send now").click()
    ask(gateway.next_run().echo())
    expect(page.locator(".queue")).to_contain_text("until you have answered")
    button(page, "Morning").click()
    run = gateway.next_run()
    expect(button(page, "Stop")).to_be_visible()
    page.close()
    run.answer("Booked")
    assert gateway.next_run().text == "Third"
    assert [run.text for run in thread.runs.values()][:2] == ["From another client", "Second, edited"]
    assert len(thread.runs) == 4


def test_a_thread_remembers_its_agent_model_mode_and_effort(page, new_page, server, gateway):
    serve(gateway, "GET", "/api/features$", {"agents_api": {"enabled": True}})
    serve(gateway, "GET", "/api/agents$", {"agents": [{"name": "analyst", "description": "Knows the fares."}]})
    open_chat(page, server.url)
    picker(page, "Agent").select_option("analyst")
    expect(page.locator(".placeholder")).to_contain_text("Knows the fares.")
    page.get_by_role("button", name="Research a topic").click()
    expect(composer(page)).to_have_value("Research this in depth and cite your sources: ")
    picker(page, "Mode").select_option("Ultra")
    picker(page, "Reasoning effort").select_option("Minimal effort")
    send(page, "Deep thread")
    run = gateway.next_run()
    picked = {"agent_name": "analyst", "model_name": "deep", "mode": "ultra", "reasoning_effort": "minimal"}
    assert run.body["context"].items() >= (picked | {"thinking_enabled": True}).items()
    assert run.thread.metadata["agent_name"] == "analyst"
    run.answer("Done")
    expect(rows(page, "answer")).to_have_text("Done")

    page.get_by_role("link", name="New chat").first.click()
    expect(picker(page, "Agent")).to_have_value("")
    picker(page, "Model").select_option("Quick")
    expect(picker(page, "Reasoning effort")).to_have_count(0)
    send(page, "Quick thread")
    context = gateway.next_run().body["context"]
    assert context.items() >= {"model_name": "quick", "thinking_enabled": False, "subagent_enabled": True}.items()
    assert context.keys().isdisjoint({"agent_name", "reasoning_effort"})

    serve(gateway, "GET", "/api/models$", {"models": [*({"name": f"Model {n}"} for n in range(20)), *MODELS]})
    other = open_chat(new_page(), server.url, run.thread)
    expect(other.locator(".pickers .badge")).to_have_text("analyst")
    expect(picker(other, "Reasoning effort")).to_have_value("minimal")
    composer(other).fill("Again")
    button(other, "Model: Deep").click()
    other.keyboard.type("mod 7")
    expect(other.get_by_role("listbox").get_by_role("option")).to_have_text(["Model 7", "Model 17"])
    other.keyboard.press("ArrowDown")
    other.keyboard.press("Enter")
    expect(button(other, "Model: Model 17")).to_be_focused()
    composer(other).press("Enter")
    assert gateway.next_run().body["context"].items() >= {"model_name": "Model 17", "agent_name": "analyst"}.items()


def test_skills_complete_suggestions_follow_a_watched_answer_and_compact_is_no_message(page, server, gateway):
    skills = [
        {"name": name, "enabled": name != "charter"} for name in ("flow-chart", "chart", "charter", "poem", "help")
    ]
    serve(gateway, "GET", "/api/skills$", {"skills": skills})
    serve(gateway, "POST", "/suggestions$", {"suggestions": ["And by month?"]})
    serve(gateway, "POST", "/compact$", {"compacted": True})
    thread = gateway.new_thread(turns=1)
    field, listed = composer(open_chat(page, server.url, thread)), page.get_by_role("listbox").get_by_role("option")
    expect(picker(page, "Mode")).to_be_visible()
    page.keyboard.type("/cha")
    expect(listed).to_have_text(["/chart", "/flow-chart"])
    page.keyboard.press("ArrowDown")
    expect(field).to_have_attribute("aria-activedescendant", listed.last.get_attribute("id"))
    page.keyboard.press("Enter")
    expect(page.locator(".composer .skill")).to_have_text("/flow-chart")
    page.keyboard.type("the fares\n")
    run = gateway.next_run().echo()
    assert run.text == "/flow-chart the fares"

    page.keyboard.type("/")
    expect(listed).to_have_count(4)
    page.keyboard.press("Escape")
    expect(listed).to_have_count(0)
    ask(run)
    button(page, "Morning").click()
    run = gateway.next_run().echo()
    field.fill("My draft")
    run.commit(message("ai", "Here it is"))
    run.finish()
    button(page, "And by month?").click()
    expect(field).to_have_value("My draft\nAnd by month?")

    open_chat(page, server.url, thread)
    expect(picker(page, "Mode")).to_be_visible()
    send(page, "/compact")
    expect(page.get_by_text("now works from a summary")).to_be_visible()
    expect(rows(page, "user").last).to_have_text("/flow-chart the fares")
    expect(page.locator(".skill")).to_have_text(["/flow-chart"])
    expect_idle(page)
    assert [run.cancels for run in thread.runs.values()] == [0, 0]
    assert sum(path.endswith("/suggestions") for _, path, _ in gateway.requests) == 1
