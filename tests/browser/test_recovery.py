"""What was watched live is what a cold load shows, whatever breaks in between."""

import pytest
from playwright.sync_api import expect
from starlette.responses import Response

from tests.support.chat import button, expect_idle, open_chat, rows, send, transcript
from tests.support.conversation import message
from tests.support.servers import wait_until


def numbers(first, last):
    return "".join(f"{number} " for number in range(first, last + 1))


def count(run, first, last):
    for number in range(first, last + 1):
        run.chunk("count", f"{number} ")


def finish_count(run, last):
    run.commit(message("ai", numbers(1, last), id="count"))
    run.finish()


def expect_text(page, text):
    expect(page.locator(".row-text").last).to_have_text(text)


@pytest.fixture
def counting(page, gateway):
    """Opens a thread at a given address, and returns a run that has counted to ten there."""

    def begin(url):
        open_chat(page, url, gateway.new_thread(turns=1))
        send(page, "Count")
        run = gateway.next_run().echo()
        count(run, 1, 10)
        expect_text(page, numbers(1, 10))
        return run

    return begin


def expect_whole_and_same_as_cold(page, new_page, url, run, last):
    expect(rows(page, "answer")).to_have_text(["Answer 1", numbers(1, last)])
    expect_idle(page)
    expect(rows(page, "notice")).to_have_count(0)
    cold = open_chat(new_page(), url, run.thread)
    expect(rows(cold, "answer")).to_have_count(2)
    assert transcript(cold) == transcript(page)
    assert run.cancels == 0


def test_a_page_that_is_offline_for_ten_seconds_says_so_and_catches_up(page, new_page, server, counting, start_relay):
    relay = start_relay(server.port)
    run = counting(relay.url)
    relay.go_offline()
    expect(page.get_by_text("Reconnecting…")).to_be_visible()
    count(run, 11, 100)
    finish_count(run, 100)
    page.wait_for_timeout(10_000)
    relay.go_online()
    expect(page.get_by_text("Reconnecting…")).to_be_hidden()
    expect_whole_and_same_as_cold(page, new_page, server.url, run, 100)


def test_a_reload_and_a_second_profile_see_more_than_the_backend_keeps(page, new_page, server, gateway, counting):
    run = counting(server.url)
    for first in range(11, 400, 130):
        count(run, first, first + 129)
        expect_text(page, numbers(1, first + 129))

    page.reload()
    other = open_chat(new_page(), server.url, run.thread)
    count(run, 401, 410)
    for tab in (page, other):
        expect_text(tab, numbers(1, 410))
    assert len(run.listeners) == 1

    button(other, "Stop").click()
    for tab in (page, other):
        expect(rows(tab, "notice")).to_contain_text("Stopped")
        expect(rows(tab, "answer").last).to_have_text(numbers(1, 410))
    assert run.cancels == 1


def test_a_reload_rejoins_the_run_without_waiting_for_history(page, server, gateway, counting):
    counting(server.url)
    gateway.delay("GET", "/messages/page$", 60)
    page.reload()
    expect_text(page, numbers(1, 10))
    expect(page.locator("main")).to_have_attribute("data-phase", "loading")


def test_an_open_page_resumes_after_the_server_is_killed(page, new_page, gateway, counting, start_threadfold):
    server = start_threadfold(gateway.url)
    run = counting(server.url)
    count(run, 11, 20)
    server.kill()
    count(run, 21, 30)
    server.start()
    count(run, 31, 40)
    expect_text(page, numbers(1, 40))
    finish_count(run, 40)
    expect_whole_and_same_as_cold(page, new_page, server.url, run, 40)


def test_text_lost_in_a_gap_is_marked_until_the_stored_message_fills_it(page, new_page, gateway, counting, server):
    gateway.window = 16
    run = counting(server.url)
    overflow(run, 11, 60)
    expect(rows(page, "notice")).to_contain_text("Part of this message has not reached")
    wait_until(lambda: run.listeners, "the run to be joined again")
    count(run, 61, 63)
    expect_text(page, f"{numbers(1, 10)} […] {numbers(61, 63)}")
    finish_count(run, 63)
    expect_whole_and_same_as_cold(page, new_page, server.url, run, 63)


def test_after_six_gaps_the_page_says_so_and_still_ends_whole(page, new_page, gateway, counting, server):
    gateway.window = 16
    run = counting(server.url)
    for gap in range(1, 7):
        wait_until(lambda gap=gap: run.listeners and joins(gateway, run) == gap, "the run to be joined")
        overflow(run, 11 + 20 * (gap - 1), 10 + 20 * gap)
    expect(page.get_by_text("Live updates are not available")).to_be_visible()
    finish_count(run, 130)
    expect_whole_and_same_as_cold(page, new_page, server.url, run, 130)
    assert joins(gateway, run) == 6


def test_a_broken_link_to_the_backend_shows_and_heals(page, new_page, gateway, counting, start_relay, start_threadfold):
    relay = start_relay(gateway.port)
    server = start_threadfold(relay.url)
    run = counting(server.url)
    relay.go_offline()
    expect(rows(page, "notice")).to_contain_text("Reconnecting to the backend")
    count(run, 11, 20)
    relay.go_online()
    expect_text(page, numbers(1, 20))

    # The backend restarts, and its run dies with it.
    relay.go_offline()
    gateway.refuse("GET", "/stream$", 409, "The run is not active on this worker")
    run.finish("error", "orphan_recovered")
    relay.go_online()
    expect(rows(page, "notice")).to_contain_text("The backend restarted while this run was going.")
    expect(button(page, "Retry")).to_be_visible()
    server.restart()
    cold = open_chat(new_page(), server.url, run.thread)
    expect(rows(cold, "answer").last).to_have_text(numbers(1, 20))
    expect(button(cold, "Retry")).to_be_visible()
    assert transcript(cold) == transcript(page)


def test_a_run_from_another_client_appears_in_an_idle_tab(page, server, gateway):
    thread = gateway.new_thread(turns=1)
    open_chat(page, server.url, thread)
    run = thread.start_elsewhere("Count", window=16).echo()
    count(run, 1, 40)
    expect(rows(page, "user").last).to_have_text("Count")
    expect_text(page, f"[…] {numbers(25, 40)}")
    finish_count(run, 40)
    expect(rows(page, "answer").last).to_have_text(numbers(1, 40))


def test_a_backend_that_fails_is_named_and_the_thread_opens_once_it_is_back(page, server, gateway):
    thread = gateway.new_thread(turns=1)

    async def a_web_page(_):
        return Response("<html>Welcome to nginx</html>", media_type="text/html")

    mend = gateway.on("GET", "/runs$", a_web_page)
    page.goto(f"{server.url.rstrip('/')}/chat/{thread.id}")
    expect(page.get_by_text("The backend answered with a web page instead of data.")).to_be_visible()
    mend()
    expect(rows(page, "answer")).to_have_text("Answer 1")
    expect(page.locator(".banner")).to_have_count(0)

    page.goto(f"{server.url.rstrip('/')}/chat/no-such-thread")
    expect(page.get_by_text("This chat was not found")).to_be_visible()


def overflow(run, first, last):
    """More frames than the window holds, before any reader gets to run."""
    with run.held_back():
        count(run, first, last)


def joins(gateway, run):
    return sum(path.endswith(f"{run.id}/stream") for _, path, _ in gateway.requests)
