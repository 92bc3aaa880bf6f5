from playwright.sync_api import expect

from tests.support.chat import button, composer, open_chat, rows, send
from tests.support.questions import FORM, ask


def response(run):
    assert run.prompt["additional_kwargs"]["hide_from_ui"] is True
    return run.prompt["additional_kwargs"]["human_input_response"]


def test_a_question_is_answered_once_from_two_tabs_and_keeps_its_answer(page, new_page, server, gateway, start_relay):
    thread, relay = gateway.new_thread(), start_relay(server.port)
    asked = ask(thread.start_elsewhere("Book it").echo())
    open_chat(page, server.url, thread)
    other = open_chat(new_page(), relay.url, thread)
    expect(button(other, "Morning")).to_be_visible()
    relay.stall()
    button(other, "Morning").click()
    button(page, "Evening").click()
    run = gateway.next_run()
    assert response(run).items() >= {"request_id": asked, "option_id": "option-2", "value": "Evening"}.items()
    relay.go_online()
    ask(run.echo())
    expect(rows(other, "question").first).to_contain_text("Your answerEvening")

    page.get_by_label("Or write your own answer").fill("At **noon**")
    page.keyboard.press("Enter")
    run = gateway.next_run()
    assert response(run).items() >= {"response_kind": "text", "value": "At **noon**"}.items()
    expect(composer(page)).to_be_focused()
    ask(run.echo())
    expect(button(page, "Morning")).to_be_visible()
    send(page, "Never mind")
    gateway.next_run().answer("Fine")
    expect(button(page, "Morning")).to_have_count(0)

    page.set_viewport_size({"width": 1280, "height": 1400})
    open_chat(page, server.url, thread)
    expect(page.locator(".question .answer")).to_have_text(["Your answerEvening", "Your answerAt **noon**"])
    expect(rows(page, "user")).to_have_text(["Book it", "Never mind"])
    assert len(thread.runs) == 4


def test_a_half_filled_form_outlasts_scrolling_a_reload_and_a_refusal(page, server, gateway):
    thread = gateway.new_thread(turns=20)
    ask(thread.start_elsewhere("Book it").echo(), FORM)
    card = rows(open_chat(page, server.url, thread), "question")
    card.get_by_label("Name").fill("Ada")
    card.get_by_label("Notes").fill("Two\nlines")
    card.get_by_label("Weight").fill("2.5")
    card.get_by_label("Deck").select_option("Lower")
    card.get_by_label("Pets").check()
    card.get_by_label("Day").fill("2030-05-01")
    button(card, "Send answer").click()
    expect(card.get_by_label("Boots")).to_be_focused()  # the browser's own complaint about a required field
    card.get_by_label("Net").check()

    composer(page).focus()
    page.locator(".transcript .scroller").evaluate("list => list.scrollTo(0, 0)")
    expect(card).to_have_count(0)
    button(page, "Jump to latest").click()
    expect(card.get_by_label("Name")).to_have_value("Ada")

    open_chat(page, server.url, thread)
    relent = gateway.refuse("POST", "/runs$", 400, "No such model")
    button(card, "Send answer").click()
    expect(page.get_by_text("No such model")).to_be_visible()
    relent()
    button(card, "Send answer").click()
    lines = "Name: Ada\nNotes: Two\nlines\nWeight: 2.5\nDeck: Lower\nGear: Net\nPets: yes\nDay: 2030-05-01"
    assert response(gateway.next_run())["value"].startswith(lines + '\n[values: {"name": "Ada"')
    expect(card.locator(".answer p").last).to_have_text(lines)
