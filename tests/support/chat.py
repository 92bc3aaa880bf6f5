"""The chat page, as a user meets it."""

from playwright.sync_api import expect


def open_chat(page, base_url, thread=None):
    """Returns once the page is connected and has loaded the thread."""
    page.goto(f"{base_url.rstrip('/')}/chat/{thread.id}" if thread else base_url)
    expect(page.locator("main")).to_have_attribute("data-phase", "ready" if thread else "new")
    return page


def composer(page):
    return page.locator("#composer")


def send(page, text):
    composer(page).fill(text)
    composer(page).press("Enter")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def saved(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.suggested_filename, download.value.path().read_bytes().decode()


def rows(page, kind):
    return page.locator(f"[data-row={kind}]")


def expect_idle(page):
    expect(page.locator(".turn-footer").last).not_to_have_attribute("data-status", "running")
    expect(button(page, "Stop")).to_have_count(0)


def transcript(page):
    """The kind and words of each mounted row, for comparing one page with another."""
    return page.locator("[data-row]").evaluate_all("rows => rows.map(row => [row.dataset.row, row.textContent])")
