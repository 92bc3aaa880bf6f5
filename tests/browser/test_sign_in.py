import httpx
import pytest
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD, GatewayWithAccounts, sign_in
from tests.support.chat import button, composer, open_chat, rows, send
from tests.support.files import OUTPUTS, Folder
from tests.support.servers import Threadfold, free_port, wait_until

DRAFT = "First paragraph.\n\nSecond paragraph.\n\nThird paragraph."


@pytest.fixture(scope="module")
def served():
    with GatewayWithAccounts() as gateway, Threadfold(gateway.url) as server:
        yield gateway, server


@pytest.fixture
def team(served):
    yield served
    served[0].reset()
    assert "Traceback" not in served[1].log


def enter(page, server, person, thread):
    page.goto(f"{server.url}/chat/{thread.id}")
    sign_in(page, person)
    expect(page.locator("main")).to_have_attribute("data-phase", "ready")
    return page


def heading(page):
    return page.get_by_role("heading", level=1)


def choose(page, name):
    page.locator(".account summary").click()
    page.locator(".account").get_by_text(name).click()


def test_the_first_admin_chats_and_no_credential_reaches_the_page_or_the_log(team, new_page):
    gateway, server = team
    page, frames = new_page(extra_http_headers={"X-Proxy-Assertion": "proxy-secret"}), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    page.goto(server.url)
    expect(heading(page)).to_have_text("Create the first admin")
    page.get_by_label("Email").fill("admin@example.com")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("Repeat the password").fill(PASSWORD)
    button(page, "Create the first admin").click()
    expect(page.locator(".account")).to_contain_text("admin@example.com")
    send(page, "A private question")
    gateway.next_run().answer("A private answer")
    expect(rows(page, "answer")).to_have_text("A private answer")

    login = next(cookie for cookie in page.context.cookies() if cookie["name"] == "threadfold_login")
    assert (login["httpOnly"], login["sameSite"]) == (True, "Lax")
    assert login["expires"] > 0
    readable = "".join(frames) + page.evaluate("JSON.stringify([document.cookie, sessionStorage, localStorage])")
    assert "A private answer" in readable
    for secret in (*login["value"].split("~"), PASSWORD, "proxy-secret"):
        assert secret not in readable + server.log
    assert "A private" not in server.log

    choose(page, "Change password")
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("New password").fill("another long phrase")
    page.get_by_label("Repeat the password").fill("another long phrase")
    button(page, "Change password").click()
    expect(rows(page, "answer")).to_have_text("A private answer")
    assert gateway.people["admin@example.com"].password == "another long phrase"


def test_an_expired_login_returns_to_the_thread_with_the_draft_and_sends_nothing_twice(team, page):
    gateway, server = team
    first = gateway.add("first")
    thread = gateway.thread_of(first, turns=1)
    enter(page, server, first, thread)
    composer(page).fill(DRAFT)
    gateway.expire(first)
    composer(page).press("Enter")

    expect(page.get_by_text("Your session has ended")).to_be_visible()
    sign_in(page, first)
    expect(page).to_have_url(f"{server.url}/chat/{thread.id}")
    expect(rows(page, "answer")).to_have_text("Answer 1")
    expect(composer(page)).to_have_value(DRAFT)
    composer(page).press("Enter")
    gateway.next_run().answer("Once")
    expect(rows(page, "answer").last).to_have_text("Once")
    assert [run.text for run in thread.runs.values()] == [DRAFT]


def test_edits_outlast_an_expired_login_which_asks_no_leave_site(team, page, tmp_path):
    gateway, server = team
    first, asked = gateway.add("first"), []
    thread = gateway.thread_of(first, turns=1)
    thread.state["artifacts"] = [Folder(gateway, tmp_path).put("a.txt", "one")]
    enter(page, server, first, thread).on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    button(page, "Edit message").click()
    page.get_by_label("Your message").fill("Question 2")
    button(page, "Files").click()
    button(page, "Edit the file").click()
    page.get_by_role("textbox", name="The file's text").fill("two")
    gateway.expire(first)
    button(page, "Save").click()

    expect(page.get_by_text("Your session has ended")).to_be_visible()
    sign_in(page, first)
    expect(page.get_by_label("Your message")).to_have_value("Question 2")
    expect(page.get_by_role("textbox", name="The file's text")).to_have_value("two")
    button(page, "Save").click()
    expect(page.get_by_text("No unsaved edits")).to_be_visible()
    assert (asked, (tmp_path / "a.txt").read_text()) == ([], "two")


def test_signing_out_ends_every_tab_and_page_and_leaves_no_draft_for_the_next_user(team, page, tmp_path):
    gateway, server = team
    first, second = gateway.add("first"), gateway.add("second")
    thread = gateway.thread_of(first, "Salaries", turns=1)
    thread.state["artifacts"] = [Folder(gateway, tmp_path).put("pay.html", "<p>Pay</p>")]
    enter(page, server, first, thread)
    other_tab = open_chat(page.context.new_page(), server.url)
    composer(other_tab).fill("Half a secret")
    button(page, "Files").click()
    own_tab = page.context.new_page()
    own_tab.goto(f"{server.url}/files/{thread.id}{OUTPUTS}/pay.html")
    addresses = [server.url + tab.locator("iframe").get_attribute("src") for tab in (page, own_tab)]
    assert all(httpx.get(address).text.endswith("<p>Pay</p>") for address in addresses)

    choose(page, "Sign out")
    expect(heading(page)).to_have_text("Sign in")
    wait_until(lambda: [httpx.get(address).status_code for address in addresses] == [404, 404], "the pages to end")
    expect(heading(other_tab)).to_have_text("Sign in")
    assert "secret" not in other_tab.evaluate("JSON.stringify(sessionStorage)")
    other_tab.get_by_label("Keep me signed in").uncheck()
    sign_in(other_tab, second)
    expect(other_tab.locator(".account")).to_contain_text(second.email)
    assert [each["expires"] for each in page.context.cookies() if each["name"] == "threadfold_login"] == [-1]
    expect(composer(other_tab)).to_have_value("")
    assert "secret" not in other_tab.evaluate("JSON.stringify([sessionStorage, localStorage])")
    other_tab.goto(f"{server.url}/chat/{thread.id}")
    expect(other_tab.locator("main")).to_have_attribute("data-phase", "missing")
    expect(other_tab.get_by_text("Salaries")).to_have_count(0)


def test_an_open_tab_starts_afresh_when_someone_else_signs_in_beside_it(team, page):
    gateway, server = team
    first, second = gateway.add("first"), gateway.add("second")
    enter(page, server, first, gateway.thread_of(first, turns=1))
    composer(page).fill("Half a secret")
    page.context.request.post(f"{server.url}/auth/sign-in", form={"email": second.email, "password": PASSWORD})
    expect(page.locator("main")).to_have_attribute("data-phase", "missing")
    expect(page.locator(".account")).to_contain_text(second.email)
    assert "secret" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_what_one_user_sent_while_disconnected_never_runs_as_the_next(team, page, start_relay):
    gateway, server = team
    first, second, relay = gateway.add("first"), gateway.add("second"), start_relay(server.port)
    page.goto(relay.url)
    sign_in(page, first)
    expect(page.locator("main")).to_have_attribute("data-phase", "new")
    relay.go_offline()
    send(page, "A secret")
    # No script hears of this, as in a tab that sleeps.
    page.context.request.post(f"{server.url}/auth/sign-in", form={"email": second.email, "password": PASSWORD})
    relay.go_online()
    expect(page.locator(".account")).to_contain_text(second.email)
    send(page, "My own")
    assert gateway.next_run().text == "My own"
    assert "secret" not in str(gateway.requests) + page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_signing_out_clears_the_drafts_of_a_tab_that_was_away_meanwhile(team, page):
    gateway, server = team
    first = gateway.add("first")
    thread = gateway.thread_of(first, turns=1)
    enter(page, server, first, thread)
    away = open_chat(page.context.new_page(), server.url, thread)
    composer(away).fill("Half a secret")
    away.goto(f"{server.url}/healthz")
    choose(page, "Sign out")
    sign_in(page, first)
    expect(page.locator(".account")).to_contain_text(first.email)
    expect(composer(open_chat(away, server.url, thread))).to_have_value("")
    composer(away).fill("Since then")
    expect(composer(open_chat(away, server.url, thread))).to_have_value("Since then")


def test_nobody_is_let_in_before_the_backend_has_said_whether_it_has_accounts(start_threadfold, page):
    port = free_port()
    server = start_threadfold(f"http://127.0.0.1:{port}")
    page.goto(server.url)
    expect(page.get_by_text("Cannot connect to the backend")).to_be_visible()
    assert page.request.get(f"{server.url}/readyz").text() == "Waiting for the backend."
    assert page.request.post(f"{server.url}/auth/status").status == 503
    with GatewayWithAccounts(port):
        expect(heading(page)).to_have_text("Create the first admin")
        assert page.request.get(f"{server.url}/readyz").ok
