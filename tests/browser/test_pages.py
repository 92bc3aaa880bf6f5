import pytest
from playwright.sync_api import expect

from tests.support.chat import button, open_chat, send
from tests.support.files import Folder, Writing
from tests.support.servers import wait_until

COUNTER = """<!-- Counts visits --><!doctype html><a href="other.html">Other</a><output></output><script>
var name = "the page's own";
localStorage.setItem("visits", Number(localStorage.getItem("visits")) + 1);
sessionStorage.visits = Number(sessionStorage.visits ?? 0) + 1;
document.cookie = `visits=${Number(document.cookie.match(/visits=(\\d+)/)?.[1] ?? 0) + 1}; path=/`;
document.querySelector("output").textContent =
  [localStorage.visits, sessionStorage.getItem("visits"), document.cookie, document.compatMode].join(" ");
</script>"""
USES = """() => {
  localStorage.clear();
  localStorage.setItem("a", 1);
  localStorage.b = { toString: () => "2" };
  localStorage.setItem("__proto__", "3");
  delete localStorage.b;
  document.cookie = "gone=1";
  document.cookie = "gone=; expires=Thu, 01 Jan 1970 00:00:00 GMT";
  document.cookie = "visits=; max-age=0";
  document.cookie = "kept=a=b; max-age=60; SameSite=Lax";
  let refused;
  try { localStorage.big = "x".repeat(6e6) } catch (error) { refused = error.name }
  return [localStorage.getItem("a"), localStorage.getItem("b"), localStorage.b, "a" in localStorage,
    localStorage.length, localStorage.getItem("__proto__"), localStorage.key(5), localStorage instanceof Storage,
    refused, document.cookie.split("; ").filter((each) => /^(gone|visits|kept)/.test(each))];
}"""


@pytest.fixture
def folder(gateway, tmp_path):
    return Folder(gateway, tmp_path)


def shown(page):
    return page.frame_locator("iframe.page:not(.next)")


def open_page(page, server, thread):
    open_chat(page, server.url, thread)
    button(page, "Files").click()


def expect_visits(frame, count):
    expect(frame.locator("output")).to_have_text(f"{count} {count} visits={count} CSS1Compat")


def test_a_page_has_storage_of_its_own_across_its_links_and_a_reload(page, server, folder):
    files = {"other.html": COUNTER, "index.html": COUNTER}
    thread = folder.thread_with(files)
    open_page(page, server, thread)
    expect_visits(shown(page), 1)
    shown(page).get_by_role("link").click()
    expect_visits(shown(page), 2)
    wait_until(lambda: '"2' in page.evaluate("JSON.stringify(sessionStorage)"), "the tab to keep it")
    page.reload()
    expect_visits(shown(page), 3)
    assert page.evaluate("[localStorage.visits, sessionStorage.visits, /visits/.test(document.cookie)]") == [
        None,
        None,
        False,
    ]

    with page.expect_popup() as popup:
        page.get_by_role("link", name="Open in a new tab").click()
    expect_visits(popup.value.frame_locator("iframe"), 1)

    open_page(page, server, folder.thread_with(files))
    expect_visits(shown(page), 1)
    assert shown(page).locator("html").evaluate(USES) == page.evaluate(USES)  # as the browser's own behaves


def test_an_error_in_a_page_is_shown_as_text_but_not_while_it_is_written(page, server, gateway, folder, page_problems):
    files = {
        "app.js": "draw()",
        "beside.html": "<p>Still here</p><script src='app.js'></script>",
        "promise.html": "<script>Promise.reject(new Error('<b>No data</b>'))</script>",
        "missing.html": "<script src='chart.js'></script><script>new Chart()</script>",
        "old.html": "<meta charset=gbk><p>潮水涨落，港口的水深随之变化。</p><img src='gone.png'>".encode("gbk"),
    }
    open_page(page, server, folder.thread_with(files))
    expect(shown(page).locator("p")).to_contain_text("潮水涨落")
    problem = page.locator(".page-problem")
    expect(problem).to_have_count(0)
    for name, words in [
        ("promise.html", "This page has an error: Error: <b>No data</b>"),
        ("missing.html", "This page could not load a script: chart.js"),
        ("beside.html", "This page has an error: Uncaught ReferenceError: draw is not defined"),
    ]:
        page.get_by_role("combobox", name="File").select_option(label=name)
        expect(problem).to_have_text(words)
    expect(shown(page).get_by_text("Still here")).to_be_in_viewport()

    open_chat(page, server.url, gateway.new_thread())
    send(page, "Build it")
    run = gateway.next_run().echo()
    writing = Writing(run, "new.html").add("<script>later()</script><p>Begun</p>\n")
    expect(shown(page).get_by_text("Begun")).to_be_visible()
    expect(problem).to_have_count(0)
    writing.end()
    folder.put("new.html", "<script>later()</script>")
    run.finish()
    expect(problem).to_contain_text("later is not defined")
    page_problems[:] = [each for each in page_problems if "is not defined" not in each and "No data" not in each]
