import asyncio
import re

from playwright.sync_api import expect

from tests.support.chat import button, composer, open_chat, rows, send
from tests.support.questions import FORM, ask, ask_two
from tests.support.servers import wait_until


def stored(page):
    return page.evaluate("JSON.stringify(sessionStorage)")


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
    expect(rows(other, "question").first.get_by_role("alert")).to_contain_text("too late")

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
    expect(card.get_by_role("alert")).to_contain_text("No such model")
    relent()
    button(card, "Send answer").click()
    lines = "Name: Ada\nNotes: Two\nlines\nWeight: 2.5\nDeck: Lower\nGear: Net\nPets: yes\nDay: 2030-05-01"
    assert response(gateway.next_run())["value"].startswith(lines + '\n[values: {"name": "Ada"')
    expect(card.locator(".answer p").last).to_have_text(lines)


def test_a_choice_made_offline_is_sent_once_on_return_even_from_another_chat(page, server, gateway, start_relay):
    thread, relay = gateway.new_thread("Ferry"), start_relay(server.port)
    gateway.new_thread("Other")
    ask(thread.start_elsewhere("Book it").echo())
    card = rows(open_chat(page, relay.url, thread), "question").last
    relay.go_offline()
    button(card, "Morning").click()
    expect(card.get_by_role("status")).to_have_text("Sending…")
    expect(button(card, "Evening")).to_be_disabled()
    relay.go_online()
    run = gateway.next_run()
    assert response(run)["value"] == "Morning"
    ask(run.echo())

    expect(rows(page, "question")).to_have_count(2)
    expect(button(card, "Evening")).to_be_enabled()
    relay.stall()
    button(card, "Evening").click()
    page.get_by_role("link", name="Other").click()
    relay.drop()
    relay.go_online()
    run = gateway.next_run()
    assert (run.thread, response(run)["value"]) == (thread, "Evening")
    run.answer("Booked")
    page.get_by_role("link", name="Ferry").click()
    expect(rows(page, "answer")).to_have_text("Booked")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert len(thread.runs) == 3


def test_an_answer_whose_receipt_was_lost_is_a_success_when_it_is_sent_again(page, server, gateway, start_relay):
    thread, relay = gateway.new_thread(), start_relay(server.port)
    ask(thread.start_elsewhere("Book it").echo())
    open_chat(page, relay.url, thread)
    gateway.on("POST", "/runs$", lambda _: asyncio.to_thread(relay.stall))
    button(page, "Morning").click()
    gateway.next_run().answer("Booked")
    assert "choice" in stored(page)
    page.evaluate("sessionStorage.removeItem('token')")  # a new state on the server, which holds no receipt
    page.goto("about:blank")
    relay.drop()
    relay.go_online()
    open_chat(page, relay.url, thread)
    wait_until(lambda: "choice" not in stored(page), "the receipt")
    expect(rows(page, "answer")).to_have_text("Booked")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert len(thread.runs) == 2


def test_a_written_answer_that_is_too_long_or_too_late_stays_on_its_card(page, new_page, server, gateway, start_relay):
    thread, relay = gateway.new_thread(), start_relay(server.port)
    ask(thread.start_elsewhere("Book it").echo())
    card = rows(open_chat(page, relay.url, thread), "question")
    box = card.get_by_role("textbox")
    box.fill("港" * 400_000)  # more than the socket takes
    box.press("Enter")
    expect(card.get_by_role("alert")).to_contain_text("over the limit of 200 KB")
    box.fill("At noon")
    expect(card.get_by_role("alert")).to_have_count(0)

    relay.go_offline()
    box.press("Enter")
    button(open_chat(new_page(), server.url, thread), "Evening").click()
    gateway.next_run().answer("Booked")
    relay.go_online()
    expect(card.locator(".answer-refusal p")).to_have_text(
        ["Your attempt in this tab", re.compile("too late"), "At noon"]
    )
    assert len(thread.runs) == 2


def test_two_questions_are_one_form_with_nothing_chosen(page, server, gateway):
    thread = gateway.new_thread()
    ask_two(thread.start_elsewhere("Book it").echo())
    card = rows(open_chat(page, server.url, thread), "question")
    expect(card.get_by_role("radio")).to_have_count(2)
    expect(card.get_by_role("radio", checked=True)).to_have_count(0)
    card.get_by_role("radio", name="Evening").check()
    card.get_by_label("Who travels?").fill("Two adults")
    button(card, "Send answer").click()
    assert "Which ferry?: Evening\nWho travels?: Two adults" in gateway.next_run().text
