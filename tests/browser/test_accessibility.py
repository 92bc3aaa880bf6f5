import asyncio

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.test_inspector import inspect
from tests.browser.test_subtasks import completed, task
from tests.support.accounts import GatewayWithAccounts
from tests.support.chat import button, expect_idle, open_chat, send
from tests.support.conversation import call, result
from tests.support.files import OUTPUTS, Folder
from tests.support.preferences import Preferences, open_settings
from tests.support.questions import FORM, ask

ANSWER = f"""## Tides

See [the table](https://example.com/{"long" * 30}) and `{"name_" * 20}`, where $x^2$ grows.

| Port | High water | Low water | Range in metres | Remarks |
|---|---|---|---|---|
| Dover | 06:10 | 12:25 | 5.9 | Springs |

```python
print("{"a long line " * 12}")  # a comment
```

- [x] Checked
> Quoted
"""
# A generated page is its author's, so frames are left out.
VIOLATIONS = """async (options) => {
  const ending = document.getAnimations().filter((each) => each.effect.getTiming().iterations !== Infinity);
  ending.forEach((each) => each.finish());
  const { violations } = await axe.run({ ...options, iframes: false, resultTypes: ["violations"] });
  const bad = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  return bad.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}"""
# What crosses an edge of the screen, unless a box that is made to scroll or cut it off holds it.
OVERFLOWING = """() => {
  const frames = "html, body, .app, main, dialog, .scroller, .settings section";
  const crosses = (element) => {
    const { left, right } = element.getBoundingClientRect();
    return left < -1 || right > innerWidth + 1;
  };
  const isHeld = ({ parentElement: parent }) =>
    parent && ((!parent.matches(frames) && getComputedStyle(parent).overflowX !== "visible") || isHeld(parent));
  return [...document.querySelectorAll("body *")]
    .filter((each) => each.checkVisibility({ visibilityProperty: true }) && crosses(each) && !isHeld(each))
    .map((each) => `overflows: ${each.outerHTML.slice(0, 120)}`);
}"""
DESKTOP, PHONE = {"width": 1280, "height": 1800}, {"width": 390, "height": 1800}


@pytest.fixture
def audit(page):
    """Checks the page as it stands: light on a desktop, then dark on a phone. Reports all findings at the end."""
    findings = []

    def check(state):
        if not page.evaluate("'axe' in window"):
            page.evaluate(Axe().axe_script)
        found = page.evaluate(VIOLATIONS, {})
        page.emulate_media(color_scheme="dark")
        expect(page.locator("body")).to_have_css("color", "rgb(233, 234, 236)")
        found += page.evaluate(VIOLATIONS, {"runOnly": ["color-contrast", "link-in-text-block"]})
        page.set_viewport_size(PHONE)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        found += page.evaluate(VIOLATIONS, {}) + page.evaluate(OVERFLOWING)
        findings.extend(f"{state}: {each}" for each in dict.fromkeys(found))
        page.emulate_media(color_scheme="light")
        page.set_viewport_size(DESKTOP)

    page.set_viewport_size(DESKTOP)
    yield check
    assert not findings, "\n".join(findings)


def play_a_rich_turn(run, folder):
    todos = [{"content": "Survey", "status": "completed"}, {"content": "Write up", "status": "in_progress"}]
    plan, missing = call("write_todos", todos=todos), call("read_file", path=f"{OUTPUTS}/missing.md")
    north, present = task("north shore"), call("present_files", filepaths=[folder.put("tides.md", ANSWER)])
    run.say("", plan, missing)
    run.commit(result(plan, "Updated"), todos=todos)
    run.commit(result(missing, "Error: no such file", status="error"))
    run.say("I will split this.", north)
    run.commit(completed(north, "Calm water"))
    run.say("", present)
    run.commit(result(present, "Presented"), artifacts=present["args"]["filepaths"])
    run.say(ANSWER, size=200)
    run.finish()


def test_every_state_of_the_app_passes_axe_in_both_themes_and_fits_a_phone(page, server, gateway, audit, tmp_path):
    Preferences(gateway)
    folder, thread = Folder(gateway, tmp_path), gateway.new_thread("A title that is too long for a phone to show")
    open_chat(page, server.url)
    audit("new chat")
    for section in ("General", "Skills", "Tools", "Memory"):
        dialog = open_settings(page, section)
        if section == "Memory":
            button(dialog, "Import").click()
            button(dialog, "Edit fact").click()
        audit(section)
    button(dialog, "Close").click()

    page.get_by_role("link", name="A title that").click()
    expect(page.locator("main")).to_have_attribute("data-phase", "ready")
    change = {"path": f"{OUTPUTS}/tides.md", "status": "created", "additions": 16}
    gateway.on("GET", "/workspace-changes$", lambda _: asyncio.sleep(0, {"files": [change]}))
    send(page, "Survey the coast")
    play_a_rich_turn(gateway.next_run().echo(), folder)
    expect(page.locator("main table")).to_be_visible()
    expect(page.locator(".edits")).to_be_visible()
    for closed in (".subtask button", ".todos summary"):
        page.locator(closed).first.click()
    audit("finished turn")
    button(page, "Show the table full screen").click()
    expect(page.get_by_role("dialog", name="Table")).to_be_visible()
    audit("enlarged table")
    page.keyboard.press("Escape")
    expect(inspect(page).get_by_role("slider")).to_be_focused()
    audit("inspector")
    page.keyboard.press("Escape")

    send(page, "Again")
    run = gateway.next_run().echo()
    run.say("", call("bash", description="Wait", command="sleep 60"))
    expect(page.locator(".step[data-status=running]")).to_be_visible()
    send(page, "And then this")
    expect(page.locator(".queued-text")).to_be_visible()
    audit("running, with a queue")
    run.finish("error")
    expect_idle(page)
    send(page, "Book it")
    ask(gateway.next_run().echo(), FORM)
    expect(button(page, "Send answer")).to_be_visible()
    audit("failure and question")

    page.keyboard.press("ControlOrMeta+k")
    expect(page.locator(".palette [data-thread]").first).to_be_visible()
    audit("palette")
    page.keyboard.press("Escape")
    button(page, "Files").click()
    expect(page.locator(".panel-body table")).to_be_visible()
    audit("file panel")
    page.goto(f"{server.url}/read/{thread.id}")
    expect(page.locator("table")).to_be_visible()
    audit("reading view")


def test_the_sign_in_page_passes_axe_and_follows_the_chosen_theme(page, start_threadfold, audit):
    with GatewayWithAccounts() as gateway:
        gateway.add("ada")
        server = start_threadfold(gateway.url)
        page.goto(server.url)
        expect(button(page, "Sign in")).to_be_visible()
        audit("sign-in")
        expect(page.locator("html")).to_have_css("color-scheme", "light")
        page.context.add_cookies([{"name": "threadfold_theme", "value": "dark", "url": server.url}])
        page.reload()
        expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_checks_notice_faint_and_overflowing_text(page):
    page.set_viewport_size(PHONE)
    page.set_content('<main style="overflow: auto"><p style="width: 500px; color: #ddd">Faint and wide</p></main>')
    page.evaluate(Axe().axe_script)
    assert any(each.startswith("color-contrast") for each in page.evaluate(VIOLATIONS, {}))
    assert page.evaluate(OVERFLOWING)
