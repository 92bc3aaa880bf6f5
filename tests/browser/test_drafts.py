"""What is typed outside the composer is kept too."""

import pytest
from playwright.sync_api import expect

from tests.support.chat import button, composer, open_chat, rows, send
from tests.support.files import Folder
from tests.support.preferences import Preferences, open_settings


@pytest.fixture
def relay(server, start_relay):
    return start_relay(server.port)


def expect_typing_to_go_on(page, relay, field):
    """Types "kept it all", in pieces around a reconnection and a reload."""
    field.fill("kept all")
    for _ in " all":
        page.keyboard.press("ArrowLeft")
    before = field.element_handle()
    relay.drop()
    page.wait_for_function("field => !field.isConnected", arg=before)
    expect(field).to_be_focused()
    page.keyboard.insert_text(" it")
    page.reload()
    expect(field).to_have_value("kept it all")
    expect(composer(page)).to_have_value("")


def test_the_edit_box_comes_back_until_it_is_saved_or_cancelled(page, relay, gateway):
    thread = gateway.new_thread(turns=1)
    field = open_chat(page, relay.url, thread).get_by_label("Your message")
    button(page, "Edit message").click()
    expect_typing_to_go_on(page, relay, field)
    field.press("Escape")
    page.reload()
    button(page, "Edit message").click()
    expect(field).to_have_value("Question 1")

    field.fill("港" * 70_000)
    field.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("the limit is")
    field.fill("Shorter")
    expect(page.get_by_role("alert")).to_have_count(0)
    field.press("Enter")
    assert gateway.next_run().text == "Shorter"
    page.wait_for_function("() => !JSON.stringify(sessionStorage).includes('Shorter')")


def test_a_queued_message_keeps_its_edit_and_takes_it_from_a_page_that_was_offline(page, relay, gateway):
    thread = gateway.new_thread()
    run = thread.start_elsewhere("First").echo()
    send(open_chat(page, relay.url, thread), "Second")
    button(page, "Edit queued message").click()
    field = page.get_by_role("textbox", name="Queued message")
    expect_typing_to_go_on(page, relay, field)
    run.answer("One")
    expect(rows(page, "answer")).to_have_text("One")
    relay.go_offline()
    field.press("Enter")
    relay.go_online()
    assert gateway.next_run().text == "kept it all"


def test_a_files_edits_are_kept_and_its_preview_says_so(page, relay, gateway, tmp_path):
    folder = Folder(gateway, tmp_path)
    open_chat(page, relay.url, folder.thread_with({"a.md": "Stored"})).on("dialog", lambda dialog: dialog.accept())
    button(page, "Files").click()
    button(page, "Edit the file").click()
    field, note = page.get_by_role("textbox", name="The file's text"), page.get_by_text("You have unsaved edits")
    expect(field).to_have_value("Stored")
    expect_typing_to_go_on(page, relay, field)
    button(page, "Preview").click()
    expect(note).to_be_visible()

    folder.put("a.md", "Theirs")
    page.reload()
    button(page, "Continue editing").click()
    button(page, "Overwrite").click()
    expect(page.get_by_text("No unsaved edits")).to_be_visible()
    button(page, "Preview").click()
    expect(page.locator(".panel-body")).to_have_text("kept it all")
    expect(note).to_have_count(0)


def test_a_new_name_and_a_fact_are_kept(page, server, gateway):
    kept, thread = Preferences(gateway), gateway.new_thread("Ferry", turns=1)
    button(open_chat(page, server.url, thread), "Options for Ferry").click()
    button(page.get_by_role("dialog"), "Rename").click()
    page.get_by_role("textbox", name="Name").fill("Ferries")
    page.reload()
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert thread.state["title"] == "Ferries"

    dialog = open_settings(page, "Memory")
    button(dialog, "Edit fact").click()
    dialog.get_by_role("textbox", name="Fact").fill("Prefers knots")
    dialog.get_by_label("Confidence").fill("75")
    open_settings(open_chat(page, server.url, thread), "Memory")
    button(dialog, "Save").click()
    expect(dialog.locator(".facts > span")).to_have_text(["Context", "75% sure"])
    assert kept.memory["facts"][0]["content"] == "Prefers knots"
