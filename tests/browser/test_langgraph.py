"""The pages, with a real `langgraph dev` as the backend."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.chat import button, composer, expect_idle, open_chat, rows, send, transcript
from tests.support.servers import Threadfold

HALF = "The first half, ha ha ha,"


@pytest.fixture(scope="module")
def app(langgraph):
    with Threadfold(langgraph.url) as server:
        yield server
        assert "Traceback" not in server.log


def expect_answer(page, text):
    expect(rows(page, "answer").last).to_contain_text(text)
    expect_idle(page)


def expect_reload_agrees(page):
    shown = transcript(page)
    page.reload()
    expect(page.locator("[data-row]")).to_have_text([text for _, text in shown])


def test_chat_stop_a_reload_regenerate_and_edit(app, langgraph, new_page):
    page = open_chat(new_page(viewport={"width": 1280, "height": 1600}), app.url)
    picker = page.get_by_role("combobox")
    picker.select_option(label="handmade")
    text, release = langgraph.hold()
    send(page, text)
    expect(rows(page, "steps")).to_have_text(HALF)
    page.reload()
    expect(rows(page, "steps")).to_have_text(HALF)
    expect(page.get_by_role("heading", level=1)).to_have_text(text)
    release()
    expect_answer(page, f"{HALF} and the second.")
    expect(picker).to_be_disabled()
    expect(picker.locator("option:checked")).to_have_text("handmade")

    text, release = langgraph.hold()
    send(page, text)
    expect(rows(page, "steps")).to_have_text(HALF)
    button(page, "Stop").click()
    expect(rows(page, "notice")).to_contain_text("Stopped")
    expect_reload_agrees(page)
    expect(rows(page, "answer").last).to_have_text(HALF)
    release()
    button(page, "Retry").click()
    expect(rows(page, "answer")).to_have_text([f"{HALF} and the second."] * 2)

    button(page, "Edit message").click()
    page.get_by_label("Your message").fill("changed")
    button(page, "Save and run").click()
    expect_answer(page, "Message 2 was: changed")
    old = rows(page, "answer").last.get_attribute("data-key")
    button(page, "Regenerate").click()
    expect(page.locator(f"[data-key='{old}']")).to_have_count(0)
    expect_answer(page, "Message 2 was: changed")
    expect(rows(page, "user")).to_have_count(2)
    expect_reload_agrees(page)


def test_a_subagent_a_file_to_dos_and_a_picture(app, new_page):
    page = open_chat(new_page(viewport={"width": 1280, "height": 1600}), app.url)
    send(page, "delegate")
    expect_answer(page, "Done: Done:")
    rows(page, "subtask").get_by_role("button").click()
    expect(rows(page, "subtask")).to_contain_text("List a folder")
    send(page, "draw")
    expect_answer(page, "Here it is.")
    expect(page.get_by_alt_text("An image in the message")).to_have_js_property("naturalWidth", 1)
    send(page, "plan")
    expect_answer(page, "Done: Updated")
    expect(page.locator(".todos")).to_contain_text("To-dos 1/1")
    button(page, "Open /notes.md").click()
    panel = page.get_by_role("complementary", name="Files")
    expect(panel.get_by_role("heading", name="Tides")).to_be_visible()
    page.reload()
    expect(panel).to_contain_text("Twice a day.")
    expect(button(panel, "Edit the file")).to_have_count(0)
    with page.expect_download() as download:
        panel.get_by_role("link", name="Download").click()
    assert download.value.path().read_text() == "# Tides\n\nTwice a day."


def test_an_approval_survives_a_reload_and_is_answered_once(app, langgraph, new_page):
    langgraph.deployed()
    page, other = (new_page(viewport={"width": 1280, "height": 1600}) for _ in range(2))
    received = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(str(frame))))
    send(open_chat(page, app.url), "fleet")
    card = page.locator(".approval").last
    expect(button(card, "Continue")).to_be_visible()
    expect_idle(page)
    expect_reload_agrees(page)
    expect(rows(page, "steps").first).to_have_text("On it.")
    other.goto(page.url)
    expect(button(other, "Continue")).to_be_visible()

    north, south, east, west = card.locator(".request").all()
    expect(north.locator("dd")).to_have_text(["north", "[redacted]"])
    north.get_by_role("radio", name="Approve").check()
    south.get_by_role("radio", name="Edit").check()
    south.get_by_role("textbox").fill('{"target": "[redacted]"}')
    east.get_by_role("radio", name="Reject").check()
    east.get_by_role("textbox").fill("Too early")
    west.get_by_role("radio", name="Respond").check()
    west.get_by_role("textbox").fill("Did it by hand")
    button(card, "Continue").click()
    expect(card.get_by_role("alert")).to_contain_text("not clear which hidden value")
    south.get_by_role("textbox").fill('{"target": "pole", "api_key": "[redacted]"}')
    button(card, "Continue").click()
    for tab in (page, other):
        expect_answer(tab, "pole is live (right key)")
        made = ["Approved", "Edited and approved", "RejectedToo early", re.compile("Did it by hand")]
        expect(tab.locator(".request-made")).to_have_text(made)
        expect(tab.locator(".approval button")).to_have_count(0)
    assert langgraph.deployed() == ["north", "pole"]
    expect(rows(page, "steps").filter(has_text="Edited")).to_have_count(1)
    expect_reload_agrees(page)

    send(page, "ask")
    expect(card).to_contain_text("Which colour?")
    for box in card.get_by_role("textbox").all():
        box.fill("teal")
    button(card, "Continue").click()
    expect(card.locator("dd")).to_have_text(["How many?", "[redacted]"])
    card.get_by_role("textbox").fill("3")
    card.get_by_role("checkbox").check()
    button(card, "Continue").click()
    expect_answer(page, "and 3;")
    assert "Did it by hand" in "".join(received) and "hunter2" not in "".join(received)


def test_no_decision_is_made_for_the_user_and_those_made_outlast_a_cut_and_a_reload(
    app, langgraph, new_page, start_relay
):
    langgraph.deployed()
    relay = start_relay(app.port)
    page = open_chat(new_page(viewport={"width": 1280, "height": 1600}), relay.url)
    send(page, "fleet")
    card = page.locator(".approval")
    north, south, east, west = (card.locator(".request").nth(number) for number in range(4))
    expect(card.get_by_role("radio")).to_have_count(16)
    expect(card.locator(":checked")).to_have_count(0)
    north.get_by_role("radio", name="Reject").check()
    north.get_by_role("textbox").fill("Too early")
    south.get_by_role("radio", name="Edit").check()
    south.get_by_role("textbox").fill(edited := '{"target": "pole", "api_key": "[redacted]"}')
    east.get_by_role("radio", name="Approve").check()
    button(card, "Continue").click()
    expect(west.get_by_role("radio").first).to_be_focused()  # the browser's own complaint
    send(page, "approve")
    expect(page.get_by_role("alert")).to_contain_text("was not sent")
    expect(composer(page)).to_have_value("approve")

    north.get_by_role("textbox").focus()
    before = card.element_handle()
    relay.drop()
    before.wait_for_element_state("hidden")
    expect(north.get_by_role("textbox")).to_be_focused()
    page.keyboard.type(" yet")
    page.reload()
    expect(north.get_by_role("textbox")).to_have_value("Too early yet")
    expect(south.get_by_role("textbox")).to_have_value(edited)
    assert card.locator(":checked").evaluate_all("all => all.map(each => each.value)") == ["reject", "edit", "approve"]

    west.get_by_role("radio", name="Reject").check()
    relay.go_offline()
    button(card, "Continue").click()
    relay.go_online()
    expect_answer(page, "pole is live (right key)")
    assert langgraph.deployed() == ["east", "pole"]
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_composer_answers_one_open_question_and_skips_only_when_told_to(app, langgraph, new_page, start_relay):
    relay = start_relay(app.port)
    page = open_chat(new_page(viewport={"width": 1280, "height": 1600}), relay.url)
    hint, card = page.locator(".composer-pause p"), page.locator(".approval").last
    send(page, "ask")
    expect(hint).to_contain_text("several questions")
    send(page, "teal")
    expect(page.get_by_role("alert")).to_contain_text("was not sent")
    for box in card.get_by_role("textbox").all():
        box.fill("red")
    button(card, "Continue").click()
    expect(hint).to_contain_text("answers the agent's question")
    expect(composer(page)).to_have_attribute("placeholder", "Answer the agent")
    send(page, "a dozen")
    expect_answer(page, "'red' and 'a dozen'")
    expect(card.locator(".request-made")).to_have_text("Your replya dozen")
    expect(rows(page, "user")).to_have_text(["ask"])
    expect(hint).to_have_count(0)

    # A follow-up that was written before the card came waits behind it.
    langgraph.deployed()
    relay.stall()
    send(page, "deploy")
    send(page, "and then")
    relay.go_online()
    expect(page.locator(".queued-text")).to_have_text("and then")
    expect(hint).to_contain_text("approves nothing")
    composer(page).fill("never mind")
    button(page, "Skip, and send as a new message").click()
    expect_answer(page, "was: and then")
    expect(rows(page, "user")).to_have_text(["ask", "deploy", "never mind", "and then"])
    expect(card).to_contain_text("Skipped")
    assert langgraph.deployed() == []


def test_a_breakpoint_goes_on_with_continue(app, langgraph, new_page):
    with langgraph.shaped({"agent": "breakpoint"}) as name:
        page = open_chat(new_page(), app.url)
        page.get_by_role("combobox").select_option(label=name)
        send(page, "Write")
        card = page.locator(".approval")
        expect(card).to_contain_text("The agent has paused before this step")
        page.reload()
        button(card, "Continue").click()
        expect_answer(page, "Wrote /plan.md")
        expect(card).to_contain_text("Continued")
