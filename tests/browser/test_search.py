import asyncio
import threading

from playwright.sync_api import expect

from tests.support.chat import button, composer, expect_idle, open_chat, rows, send
from tests.support.servers import wait_until

# Whether the strongest highlight is in view, on these words, in a paragraph that holds those.
IS_MARKED = """([words, around]) => {
    const [range] = CSS.highlights.get("found-now") ?? [];
    if (range?.toString() !== words) return false;
    const box = range.getBoundingClientRect(), view = document.querySelector("main .scroller").getBoundingClientRect();
    return box.top >= view.top && box.bottom <= view.bottom && box.left >= view.left && box.right <= view.right
        && range.startContainer.parentElement.closest("p, pre, .bubble").textContent.includes(around);
}"""
LONG_ANSWER = "\n\n".join(
    "Bring a lan**tern** and a second lantern." if number == 90 else f"Paragraph {number}. {'Tide and weather. ' * 20}"
    for number in range(150)
)


def expect_mark(page, words, around):
    page.wait_for_function(IS_MARKED, arg=[words, around])


def search(page, text):
    page.keyboard.press("ControlOrMeta+k")
    page.get_by_role("combobox", name="Search chats").fill(text)


def options(page):
    return page.get_by_role("dialog").get_by_role("option")


def long_thread(gateway):
    thread = gateway.new_thread("Night crossing")
    thread.add_turn("Do I need a Lantern? 夜里需要灯笼吗", LONG_ANSWER)
    for number in range(130):
        thread.add_turn(f"Question {number}", f"Answer {number}")
    thread.add_turn("And the code?", f"```lantern\n{'tide = 1; ' * 30}light(lantern)\n```")
    return thread


def test_the_palette_finds_titles_messages_and_actions(page, server, gateway):
    elsewhere, gone = gateway.new_thread("Puffin <b>counts</b>"), gateway.new_thread("Puffin rumours")
    open_chat(page, server.url, gateway.new_thread("Birds"))
    send(page, "Where do they nest?")
    gateway.next_run().answer("A **puffin** nests in a burrow.")
    expect(rows(page, "answer")).to_have_count(1)
    expect_idle(page)

    button(page.get_by_role("navigation"), "Search").click()
    field = page.get_by_role("combobox", name="Search chats")
    expect(field).to_be_focused()
    expect(options(page).filter(has_text="Puffin")).to_have_count(2)
    field.fill("puff")
    expect(options(page)).to_contain_text(
        ["Puffin rumours", "Puffin <b>counts</b>", "BirdsAnswerA puffin nests in a burrow."]
    )
    expect(options(page)).to_have_count(3)
    expect(options(page).last.locator("mark")).to_have_text("puff")
    field.press("ArrowUp")
    expect(options(page).last).to_have_attribute("aria-selected", "true")
    expect(field).to_have_attribute("aria-activedescendant", options(page).last.get_attribute("id"))

    # A slow search holds up neither typing nor the next search.
    asked, released = threading.Event(), threading.Event()

    async def hold(_):
        asked.set()
        await asyncio.to_thread(released.wait, 30)

    gateway.on("GET", f"{gone.id}/runs", hold)
    field.fill("rumours")
    assert asked.wait(30)
    field.fill("burrow")
    expect(options(page)).to_have_text(["BirdsAnswerA puffin nests in a burrow."])
    released.set()
    page.evaluate("for (const _ of ['close', 'open at once']) dispatchEvent(new Event('threadfold:palette'))")
    expect(field).to_have_value("")
    field.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)

    # Another client deletes one thread and renames the other. Enter waits for the results of what was typed.
    del gateway.threads[gone.id]
    elsewhere.state["title"] = "Puffin census"
    search(page, "puffin c")
    page.keyboard.type("ensus\n")
    expect(page).to_have_url(f"{server.url}/chat/{elsewhere.id}")
    search(page, "rumours")
    expect(page.get_by_text("Nothing found.")).to_be_visible()

    field.fill("keyboard sh")
    field.press("Enter")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    page.keyboard.press("Escape")
    # Another client's rename reaches the list at its next poll.
    expect(page.get_by_role("link", name="Puffin census")).to_be_visible(timeout=45_000)
    search(page, "rename")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="Rename chat").get_by_role("textbox")).to_have_value("Puffin census")
    page.keyboard.press("Escape")
    search(page, "new chat")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_have_attribute("data-phase", "new")
    expect(composer(page)).to_be_focused()


def test_a_hit_lands_on_its_message_on_an_older_page(page, server, gateway):
    thread = long_thread(gateway)
    open_chat(page, server.url)
    search(page, "index all")
    page.keyboard.press("Enter")
    expect(page.get_by_text("All your chats are indexed.")).to_be_visible()

    page.get_by_role("combobox", name="Search chats").fill("second lantern")
    options(page).filter(has_text="Bring a lantern").click()
    expect(page).to_have_url(f"{server.url}/chat/{thread.id}")
    expect_mark(page, "lantern", "Bring a lantern")

    search(page, "灯笼")
    page.keyboard.press("Enter")
    expect_mark(page, "灯笼", "Do I need")


def test_find_steps_through_the_whole_thread(new_page, server, gateway):
    page = open_chat(new_page(viewport={"width": 390, "height": 800}), server.url, long_thread(gateway))
    button(page, "Find in this chat").click()
    field, count = page.get_by_role("textbox", name="Find in this chat"), page.locator(".find-bar output")
    field.fill("lantern")
    expect(count).to_have_text("4 of 4")
    expect_mark(page, "lantern", "light(lantern)")
    field.press("Shift+Enter")
    expect(count).to_have_text("3 of 4")
    expect_mark(page, "lantern", "and a second lantern")
    assert page.evaluate("CSS.highlights.get('found').size") == 2
    button(page, "Previous match").click()
    button(page, "Previous match").click()
    expect_mark(page, "Lantern", "Do I need")
    button(page, "Previous match").click()
    expect(count).to_have_text("4 of 4")
    expect_mark(page, "lantern", "light(lantern)")

    page.keyboard.press("ControlOrMeta+f")
    page.keyboard.type("light(.*")
    expect(count).to_have_text("No matches")
    field.press("Escape")
    expect(field).to_have_count(0)
    expect(button(page, "Find in this chat")).to_be_focused()


def test_an_opened_thread_is_indexed_whole_and_reads_whole_as_text(page, server, gateway):
    thread = long_thread(gateway)
    thread.state["title"] = "</title><script>alert(1)</script>"
    thread.add_turn("<img src=x> **as typed**", "<script>alert(2)</script>")
    open_chat(page, server.url, thread)
    search(page, "")

    def is_indexed_by_opening():
        for typed in ("夜里", "灯笼"):
            page.get_by_role("combobox", name="Search chats").fill(typed)
            expect(page.locator(".palette-body")).to_have_attribute("data-state", "fresh")
        return options(page).count() == 1

    wait_until(is_indexed_by_opening, "the opened thread to be indexed")
    page.get_by_role("combobox", name="Search chats").fill("print")
    with page.expect_popup() as opened:
        page.keyboard.press("Enter")
    reading = opened.value
    expect(reading).to_have_title(thread.state["title"])
    expect(reading.locator("section")).to_have_count(133)
    expect(reading.locator("section").first.locator("strong")).to_have_text("tern")
    expect(reading.locator("section").last).to_have_text("You<img src=x> **as typed**<script>alert(2)</script>")
    expect(reading.locator("script, img, button")).to_have_count(0)
    expect(reading.locator(".md").first).to_have_css("font-size", "16px")
    reading.emulate_media(media="print", color_scheme="dark")
    expect(reading.locator("nav")).to_be_hidden()
    expect(reading.locator("h1")).to_have_css("color", "rgb(28, 29, 31)")
    assert page.request.get(f"{server.url}/read/no-such-thread").status == 404
