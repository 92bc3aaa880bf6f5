"""Two instances on real PostgreSQL, behind real nginx with TLS and a sub-path."""

import json
from contextlib import ExitStack
from types import SimpleNamespace

import psycopg
import pytest
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD, GatewayWithAccounts, sign_in
from tests.support.chat import button, expect_idle, open_chat, rows, send, transcript
from tests.support.conversation import message
from tests.support.metrics import read_metrics
from tests.support.nginx import find_nginx, nginx
from tests.support.servers import free_port, wait_until
from tests.support.tab import Tab
from tests.support.uploads import serve_uploads

UPLOAD = b"A visitor's badge"


@pytest.fixture
def site(postgres_url, start_threadfold, tmp_path):
    find_nginx()
    port = free_port()
    url = f"https://localhost:{port}/agents"
    shared = {
        "THREADFOLD_PUBLIC_URL": url,
        "THREADFOLD_DATABASE_URL": postgres_url,
        "THREADFOLD_TRUSTED_PROXIES": "127.0.0.1",
    }
    with ExitStack() as cleanup:
        gateway = cleanup.enter_context(GatewayWithAccounts())
        instances = [
            start_threadfold(gateway.url, env=shared | {"THREADFOLD_METRICS_PORT": str(free_port())}) for _ in range(2)
        ]
        cleanup.enter_context(nginx(tmp_path, port, [each.port for each in instances]))
        database = cleanup.enter_context(psycopg.connect(postgres_url, autocommit=True))
        yield SimpleNamespace(url=url, gateway=gateway, instances=instances, database=database)
    assert not any("Traceback" in each.log for each in instances)


def viewers(instance):
    return read_metrics(instance.env["THREADFOLD_METRICS_PORT"])["viewers"]


def logged(site, run):
    """The run's batches, as (number of the first event, events)."""
    query = "SELECT first_seq, events FROM batches WHERE run_id = %s ORDER BY first_seq"
    return [(first, json.loads(events)) for first, events in site.database.execute(query, [run.id])]


def login_cookie(context):
    return next(cookie for cookie in context.cookies() if cookie["name"] == "threadfold_login")


def tab_on(instance, context, thread):
    headers = {"Cookie": f"threadfold_login={login_cookie(context)['value']}"}
    return Tab(instance, headers, f"/chat/{thread.id}", base_path="/agents")


def test_killing_the_writer_mid_answer_moves_the_page_and_the_answer_ends_whole(site, new_page):
    person, page = site.gateway.add("first"), new_page(ignore_https_errors=True)
    uploads = serve_uploads(site.gateway)
    page.goto(site.url)
    sign_in(page, person)
    expect(page.locator("main")).to_have_attribute("data-phase", "new")
    assert (login_cookie(page.context)["secure"], login_cookie(page.context)["path"]) == (True, "/agents")
    send(page, "Count to six")
    run = site.gateway.next_run().echo()
    expect(page).to_have_url(f"{site.url}/chat/{run.thread.id}")
    wait_until(lambda: any(map(viewers, site.instances)), "the page to open its thread")
    other, writer = sorted(site.instances, key=viewers)

    # The other instance shows the run from the log, and ends a login that is revoked on the first.
    run.chunk("a1", "One, two, ")
    phone = new_page(ignore_https_errors=True).context
    phone.request.post(f"{site.url}/auth/sign-in", form={"email": person.email, "password": PASSWORD})
    with tab_on(other, phone, run.thread) as tab:
        tab.wait_for("One, two,")
        assert len(run.listeners) == 1
        cookie = {"Cookie": f"threadfold_login={login_cookie(phone)['value']}"}
        phone.request.post(f"{writer.url}/agents/auth/sign-out", headers=cookie, max_redirects=0)
        assert tab.closed.wait(15)

    with site.database.transaction():
        site.database.execute("LOCK TABLE batches IN EXCLUSIVE MODE")
        run.chunk("a1", "three, four, ")
        expect(page.get_by_text("One, two, three, four,")).to_be_visible()
        assert "three" not in str(logged(site, run))
        writer.kill()
    run.chunk("a1", "five, ")
    expect(page.get_by_text("One, two, three, four, five,", exact=True)).to_be_visible()
    run.chunk("a1", "six.")
    run.commit(message("ai", "One, two, three, four, five, six.", id="a1"))
    run.finish()

    expect(rows(page, "answer")).to_have_text(["One, two, three, four, five, six."])
    expect(rows(page, "user")).to_have_text(["Count to six"])
    expect_idle(page)
    watched = transcript(page)
    assert transcript(open_chat(page, site.url, run.thread)) == watched
    assert (len(run.thread.runs), run.cancels) == (1, 0)
    batches = logged(site, run)
    numbers = [first + offset for first, events in batches for offset in range(len(events))]
    assert numbers == list(range(1, len(numbers) + 1))

    page.locator("input[type=file]").set_input_files({"name": "badge.txt", "mimeType": "text/plain", "buffer": UPLOAD})
    wait_until(lambda: page.evaluate("true") and uploads.get("badge.txt") == UPLOAD, "the upload")
    assert "five, six." in page.request.get(f"{site.url}/export/{run.thread.id}.md").text()
    button(page, "Remove badge.txt").click()

    # Asked to stop, an instance writes what it holds and leaves the run going.
    send(page, "Go on")
    later = site.gateway.next_run().echo()
    later.chunk("a2", "Seven")
    expect(page.get_by_text("Seven")).to_be_visible()
    assert other.stop() == 0
    assert "Seven" in str(logged(site, later))
    assert (later.status, later.cancels) == ("running", 0)
