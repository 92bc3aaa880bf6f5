from playwright.sync_api import expect

from tests.support.chat import button, composer, open_chat, rows, send
from tests.support.conversation import message


def paragraphs(first, last):
    return "".join(f"Paragraph {number} of the tide tables.\n\n" for number in range(first, last + 1))


def top_of(locator):
    return locator.bounding_box()["y"]


def come_to_rest(page):
    """Until scrolling has ended, the list takes every change of size to be part of the older page that it loaded."""
    page.locator(".transcript .scroller").evaluate(
        """scroller => new Promise(done => {
          let timer = setTimeout(done, 300);
          scroller.addEventListener("scroll", () => (clearTimeout(timer), (timer = setTimeout(done, 300))));
        })"""
    )


def test_scrolling_back_loads_every_older_page_in_order(page, server, gateway):
    open_chat(page, server.url, gateway.new_thread(turns=70))
    expect(page.get_by_text("Answer 70")).to_be_in_viewport()
    expect(page.get_by_text("Question 1", exact=True)).to_have_count(0)

    seen = page.locator(".transcript .scroller").evaluate(
        """async scroller => {
          const above = new Map();
          while (!scroller.querySelector("[data-row=user]").textContent.match(/^Question 1(?!\\d)/)) {
            scroller.scrollTop -= 400;
            await new Promise(resolve => setTimeout(resolve, 30));
            const texts = [...scroller.querySelectorAll(".bubble, .row-text")].map(row => row.textContent);
            texts.slice(1).forEach((text, index) => above.set(text, texts[index]));
          }
          return Object.fromEntries(above);
        }"""
    )
    order = [f"{kind} {number}" for number in range(1, 71) for kind in ("Question", "Answer")]
    assert seen.items() <= dict(zip(order[1:], order, strict=False)).items()
    assert len(seen) > 120


def test_streaming_and_older_pages_leave_the_position_and_the_selection_alone(page, server, gateway):
    thread = gateway.new_thread(turns=40)
    open_chat(page, server.url, thread)
    send(page, "Go on")
    run = gateway.next_run().echo()
    run.chunk("a1", paragraphs(1, 40))
    expect(page.get_by_text("Paragraph 40 ")).to_be_in_viewport()

    page.mouse.move(700, 300)
    page.mouse.wheel(0, -300)
    expect(button(page, "Jump to latest")).to_be_visible()
    chosen = page.get_by_text("Paragraph 25 ")
    chosen.click(click_count=3)
    come_to_rest(page)
    was = top_of(chosen)
    run.chunk("a1", paragraphs(41, 120))
    run.commit(message("ai", paragraphs(1, 120), id="a1"))
    run.finish()
    expect(rows(page, "answer").filter(has=chosen)).to_have_count(1)
    assert top_of(chosen) == was

    # Far enough for its row to leave the list, were it not selected.
    scroller = page.locator(".transcript .scroller")
    with page.expect_event("console", lambda entry: entry.text == "moved"):
        scroller.evaluate(
            """scroller => {
              scroller.scrollTop = 100;
              requestAnimationFrame(() => requestAnimationFrame(() => console.log("moved")));
            }"""
        )
    first_seen = page.locator(".bubble", has_text=page.locator(".bubble").nth(1).text_content())
    expect(first_seen).to_be_visible()  # until the list has measured a row, it is hidden at a guessed place
    was = top_of(first_seen)
    page.wait_for_function("document.querySelector('.transcript .scroller').scrollTop > 1000")
    assert abs(top_of(first_seen) - was) <= 1
    assert page.evaluate("getSelection().toString()").strip() == "Paragraph 25 of the tide tables."

    button(page, "Jump to latest").click()
    expect(page.get_by_text("Paragraph 120 ")).to_be_in_viewport()


def test_leaving_the_end_in_the_middle_of_growth_moves_nothing(page, server, gateway):
    open_chat(page, server.url, gateway.new_thread(turns=10))
    send(page, "Go on")
    run = gateway.next_run().echo()
    run.chunk("a1", "Low water")
    expect(page.get_by_text("Low water")).to_be_in_viewport()
    # The reader turns the wheel in the frame after the text came, before the list has measured it.
    page.locator(".transcript .scroller").evaluate(
        """async scroller => {
          const frame = () => new Promise(requestAnimationFrame);
          const painted = () => frame().then(() => new Promise(done => setTimeout(done)));
          const place = () => scroller.querySelector(".turn-footer[data-status=running]").getBoundingClientRect().top;
          await painted().then(painted);
          window.places = (async () => {
            const seen = [place()];
            while (!scroller.textContent.includes("high water")) await frame();
            seen.push(place());
            scroller.dispatchEvent(new WheelEvent("wheel", {deltaY: -1}));
            for (let n = 0; n < 5; n++) seen.push(await painted().then(place));
            return seen;
          })();
        }"""
    )
    run.chunk("a1", " and the ebb" * 100 + " until high water")
    places = page.evaluate("places")
    assert max(places) - min(places) <= 1
    run.finish()


def test_queueing_wrapped_follow_ups_does_not_stop_the_following(new_page, server, gateway):
    page = open_chat(new_page(viewport={"width": 390, "height": 800}), server.url, gateway.new_thread(turns=10))
    send(page, "Go on")
    run = gateway.next_run().echo()
    for number in range(1, 5):
        composer(page).fill("A follow-up that is long enough to wrap. " * 2)
        come_to_rest(page)
        composer(page).press("Enter")
        expect(page.locator(".queued-text")).to_have_count(number)
        run.chunk("a1", paragraphs(20 * number - 19, 20 * number))
        expect(page.get_by_text(f"Paragraph {20 * number} ")).to_be_in_viewport()
    run.finish("interrupted")


def test_nothing_moves_when_a_run_settles(page, server, gateway):
    open_chat(page, server.url, gateway.new_thread(turns=10))
    send(page, "Which train?")
    run = gateway.next_run().echo()
    run.chunk("a1", additional_kwargs={"reasoning_content": "compare fares"})
    expect(page.get_by_text("compare fares")).to_be_visible()
    run.chunk("a1", "Take the 09:10")
    text = page.get_by_text("Take the 09:10")
    expect(page.get_by_text("compare fares")).to_have_count(0)
    expect(text).to_be_in_viewport(ratio=1)
    page.wait_for_function(
        "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))).then(() => true)"
    )
    box, element = text.bounding_box(), text.element_handle()

    run.commit(message("ai", "Take the 09:10", id="a1", additional_kwargs={"reasoning_content": "compare fares"}))
    run.finish()
    expect(rows(page, "answer").last).to_have_text("Take the 09:10")
    assert element.bounding_box() == box
    button(page, "Reasoning").click()
    expect(page.get_by_text("compare fares")).to_be_visible()
    assert top_of(page.get_by_text("compare fares")) < top_of(text)


def test_opening_a_tall_row_leaves_it_in_view_and_offers_the_way_back(page, server, gateway):
    open_chat(page, server.url, gateway.new_thread(turns=10))
    send(page, "Think")
    gateway.next_run().echo().chunk("a1", additional_kwargs={"reasoning_content": paragraphs(1, 80)})
    expect(page.get_by_text("Paragraph 80 ")).to_be_visible()
    button(page, "Thinking…").click()
    expect(page.get_by_text("Paragraph 1 of")).to_be_in_viewport()
    button(page, "Jump to latest").click()
    expect(page.get_by_text("Paragraph 80 ")).to_be_in_viewport()


def test_switching_between_two_running_threads_never_mixes_them(page, server, gateway):
    runs = {}
    for word in ("apple", "pear"):
        open_chat(page, server.url, gateway.new_thread(f"About {word}s"))
        send(page, "Go")
        runs[word] = gateway.next_run().echo()
    gateway.delay("GET", f"{runs['apple'].thread.id}/messages/page$", 0.3)
    page.evaluate(
        """() => new MutationObserver(() => {
          const text = document.querySelector(".transcript").textContent;
          if (text.includes("apple") && text.includes("pear")) window.mixed = text;
        }).observe(document.body, {subtree: true, childList: true, characterData: true})"""
    )

    for turn in range(1, 6):
        for word, run in runs.items():
            page.get_by_role("link", name=f"About {word}s").click()
            run.chunk("a1", f"{word} ")
            if turn % 2:  # the other visits are cut short by the next click
                expect(page.locator(".row-text")).to_have_text(f"{word} " * turn)

    page.get_by_role("link", name="New chat").click()
    expect(page.locator("[data-row]")).to_have_count(0)
    for word, run in runs.items():
        run.commit(message("ai", f"{word} " * 5, id="a1"))
        run.finish()
        page.get_by_role("link", name=f"About {word}s").click()
        expect(rows(page, "answer")).to_have_text(f"{word} " * 5)
        assert run.cancels == 0
    assert page.evaluate("window.mixed") is None
