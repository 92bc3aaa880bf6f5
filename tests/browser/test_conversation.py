from playwright.sync_api import expect

from tests.support.chat import button, composer, expect_idle, open_chat, rows, send, transcript
from tests.support.conversation import call, message, result


def test_a_first_message_streams_its_answer_and_reads_the_same_after_a_reload(page, server, gateway):
    open_chat(page, server.url)
    send(page, "When is the ferry?")
    expect(rows(page, "user")).to_have_text("When is the ferry?")
    expect(composer(page)).to_have_value("")

    run = gateway.next_run().echo()
    expect(page).to_have_url(f"{server.url.rstrip('/')}/chat/{run.thread.id}")
    run.chunk("a1", "Three **fer")
    expect(rows(page, "steps").locator("strong")).to_have_text("fer")
    expect(rows(page, "answer")).to_have_count(0)
    run.chunk("a1", "ries** a day")
    run.commit(message("ai", "Three **ferries** a day", id="a1"))
    run.finish()

    expect(rows(page, "answer")).to_have_text("Three ferries a day")
    expect_idle(page)
    expect(composer(page)).to_be_focused()
    expect(page.get_by_role("link", name="When is the ferry?")).to_be_visible()
    watched = transcript(page)
    assert transcript(open_chat(page, server.url, run.thread)) == watched


def test_steps_show_their_status_and_open_to_redacted_details(page, server, gateway):
    open_chat(page, server.url, gateway.new_thread())
    send(page, "Fetch it")
    run = gateway.next_run().echo()
    fetch = call("bash", description="Call the API", command="curl -u me https://me:hunter2@example.com")
    run.say("Trying.", fetch)
    expect(page.locator(".step")).to_have_attribute("data-status", "running")
    run.commit(result(fetch, "Error: api_key=abcdef123456 was refused"))
    expect(page.locator(".step")).to_have_attribute("data-status", "failed")

    page.get_by_role("button", name="Call the API").click()
    expect(page.locator(".step-details")).to_contain_text("https://me:[redacted]@example.com")
    expect(page.locator(".step-details")).to_contain_text("api_key=[redacted] was refused")

    for number in range(5):
        read = call("web_fetch", url=f"https://www.example.com/{number}")
        run.say("", read)
        run.commit(result(read, f"# Page {number}\n\nText" if number else "Error: gone"))
    links = page.locator(".step-links a")
    expect(links).to_have_text(["Page 3example.com", "Page 4example.com"])
    expect(page.locator(".step-error")).to_have_text(["1 of them failed."])
    expect(page.locator(".step-details")).to_contain_text("was refused")
    expect(page.get_by_text("Trying.")).to_be_visible()
    button(page, "3 more steps").click()
    expect(links).to_have_count(4)
    button(page, "4 more steps").click()
    page.get_by_role("button", name="Call the API").click()
    run.say(" ")
    run.finish()
    expect(rows(page, "notice")).to_contain_text("The run ended with no answer")
    expect(page.locator(".step")).to_have_count(3)
    watched = transcript(page)
    assert transcript(open_chat(page, server.url, run.thread)) == watched


def test_stop_keeps_the_partial_answer_and_retry_replaces_it(page, server, gateway):
    thread = gateway.new_thread(turns=1)
    open_chat(page, server.url, thread)
    send(page, "How do I rinse it?")
    run = gateway.next_run().echo()
    run.chunk("a1", "Step one: rinse the")
    expect(page.get_by_text("Step one: rinse the")).to_be_visible()
    button(page, "Stop").click()
    expect(rows(page, "notice")).to_contain_text("Stopped")
    assert run.cancels == 1

    open_chat(page, server.url, thread)
    expect(rows(page, "answer").last).to_have_text("Step one: rinse the")
    button(page, "Retry").click()
    gateway.next_run().answer("Rinse the filter.")
    expect(rows(page, "answer")).to_have_text(["Answer 1", "Rinse the filter."])
    expect(rows(page, "user")).to_have_text(["Question 1", "How do I rinse it?"])
    expect(rows(page, "notice")).to_have_count(0)
