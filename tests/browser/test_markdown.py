import re

import pytest
from playwright.sync_api import expect

from tests.support.chat import button, expect_idle, open_chat, rows, saved, send
from tests.support.conversation import call, message, pieces, result
from tests.support.files import Folder
from tests.support.markup import markup

RICH = r"""**渡轮（夜班）**已取消 🌊. Tea is **$4** and cake is $6.50, so \(r^2\) it is.[citation:Fares](https://example.com/f)

| stop | time |
|---|---|
| Pier | 09:10 |

```python
print("ebb")
```

```mermaid
graph LR; Dock-->Ship
```

```mermaid
graph LR; Dock-->
```
"""


def test_markdown_that_streamed_equals_the_same_markdown_loaded_cold(new_page, server, gateway):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    thread = gateway.new_thread()
    open_chat(page, server.url, thread)
    send(page, "    cp $SRC $DST **now**")
    run = gateway.next_run().echo()
    for piece in pieces(RICH, 7):
        run.chunk("a1", piece)
        page.wait_for_timeout(20)
    run.commit(message("ai", RICH, id="a1"))
    run.finish()

    answer = rows(page, "answer")
    expect(answer.locator("strong")).to_have_text(["渡轮（夜班）", "$4"])
    expect(answer.locator("math")).to_have_count(1)
    expect(answer.get_by_role("cell", name="09:10")).to_be_visible()
    expect(answer.get_by_role("img", name="Diagram")).to_have_count(1)
    expect(answer).to_contain_text("This diagram could not be drawn.")
    expect(page.get_by_text("Sources (1)")).to_be_visible()
    assert page.locator(".bubble").text_content() == "    cp $SRC $DST **now**"
    watched = markup(page)

    open_chat(page, server.url, thread)
    expect(answer.get_by_role("img", name="Diagram")).to_have_count(1)
    assert markup(page) == watched
    button(page, "Copy code").first.click()
    page.wait_for_function("navigator.clipboard.readText().then(text => text.trim() === 'print(\"ebb\")')")


def test_a_long_table_is_saved_and_enlarged_whole_while_the_run_goes_on(page, server, gateway):
    table = "| port | depth |\n|---|--:|\n" + "".join(f"| **港 {n}** | ={n} |\n" for n in range(400))
    open_chat(page, server.url, gateway.new_thread())
    send(page, "List them")
    run = gateway.next_run().echo()
    run.chunk("a1", table)
    expect(page.get_by_text("港 399")).to_be_visible()
    page.locator(".transcript .scroller").press("Home")
    lines = "".join(f'"港 {n}","\'={n}"\r\n' for n in range(400))
    assert saved(page, "Download as CSV") == ("table.csv", f'\ufeff"port","depth"\r\n{lines}')
    assert saved(page, "Download as Markdown") == ("table.md", table)

    button(page, "Show the table full screen").click()
    dialog = page.get_by_role("dialog", name="Table")
    expect(dialog.locator("tr")).to_have_count(401)
    page.keyboard.press("End")
    expect(dialog.get_by_text("港 399")).to_be_in_viewport()
    expect(dialog.get_by_text("depth")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(button(page, "Show the table full screen")).to_be_focused()
    button(page, "Show the table full screen").click()
    button(dialog, "Close").click()
    expect(dialog).to_have_count(0)
    assert run.cancels == 0


def test_copy_and_download_take_all_of_a_fence_that_is_mostly_unmounted(new_page, server, gateway):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    code = "".join(f"line_{number} = {number}\n" for number in range(3000))
    thread = gateway.new_thread()
    thread.add_turn("Write it", f"```python\n{code}```")
    open_chat(page, server.url, thread)
    expect(page.get_by_text("line_2999")).to_be_visible()
    page.locator(".transcript .scroller").press("Home")
    button(page, "Copy code").click()
    expect(page.get_by_text("line_2999")).to_have_count(0)
    while (copied := page.evaluate("navigator.clipboard.readText()")).count("\n") < 2:
        page.wait_for_timeout(50)
    assert copied.strip() == code.strip()
    assert saved(page, "Download code") == ("code.py", code)


REPORT = (
    "# Report\n\n[Go to the tides](#2-tides--times), as charted[^a].\n\n"
    + "".join(f"Paragraph {number}.\n\n" for number in range(150))
    + "## 2. Tides & times\n\n"
    + "Filler.\n\n" * 100
    + "[^a]: The harbour's chart.\n"
)


@pytest.mark.parametrize("place", ["answer", "file", "reading view"])
def test_links_lead_to_a_heading_and_a_footnote_of_their_own_text(page, server, gateway, tmp_path, place):
    thread = Folder(gateway, tmp_path).thread_with({"report.md": REPORT})
    thread.add_turn("Before", "## 2. Tides & times!\n\nOther[^a]\n\n[^a]: Another note.")
    thread.add_turn("Report", "Done" if place == "file" else REPORT)
    open_chat(page, server.url, thread)
    scope = page.locator(".panel-body") if place == "file" else page
    if place == "file":
        button(page, "Files").click()
    elif place == "answer":
        scope.get_by_role("link", name="a", exact=True).last.click()  # from the end up to the mark
    else:
        page.goto(f"{server.url}/read/{thread.id}")

    mark = scope.locator("p", has_text="as charted").locator("sup a")
    mark.click()
    note = scope.locator(".footnote", has_text="harbour's chart")
    expect(note).to_be_in_viewport()
    note.get_by_role("link").press("Enter")
    expect(mark).to_be_in_viewport()
    scope.get_by_role("link", name="Go to the tides").click()
    heading = scope.get_by_role("heading", name="2. Tides & times", exact=True)
    expect(heading).to_be_in_viewport()
    expect(scope.get_by_text("Filler.").nth(3)).to_be_in_viewport()
    if place != "reading view":
        expect(heading).to_be_focused()
        assert "#" not in page.url


def test_the_marks_of_a_formula_are_drawn(page, server, gateway):
    array = r"\begin{array}{%s} a & b \\ %s c & d \end{array}"
    formulas = [
        *(f"{mark}{{a+b}}" for mark in ("", r"\boxed", r"\cancel", r"\bcancel", r"\xcancel", r"\overline")),
        *(f"{mark}{{a+b}}" for mark in (r"\underline", r"\color{red}", r"\boldsymbol")),
        *(array % rules for rules in (("cc", ""), ("c|c", ""), ("|cc", ""), ("cc", r"\hline"), ("cc", r"\hdashline"))),
    ]
    thread = gateway.new_thread()
    thread.add_turn("Show", " ".join(rf"\({each}\)" for each in formulas))
    open_chat(page, server.url, thread)
    expect(page.locator("math")).to_have_count(len(formulas))
    # Each in turn at the same place, so that only its marks can tell it from another.
    page.add_style_tag(content=".md p { height: 6em } .md p > * { position: absolute; visibility: hidden }")
    pictures = set()
    for number in range(1, len(formulas) + 1):
        alone = f".md p > :nth-child({number}) {{ visibility: visible !important; left: 50% }}"
        pictures.add(page.locator(".md p").screenshot(style=alone + " .md math * { padding: 0 !important }"))
    assert len(pictures) == len(formulas)


def test_a_copied_table_keeps_its_formulas(new_page, server, gateway):
    page, thread = new_page(permissions=["clipboard-read", "clipboard-write"]), gateway.new_thread()
    thread.add_turn("Odds", "| of | is |\n|-|-|\n| $P(A|B)$ | low |")
    open_chat(page, server.url, thread)
    button(page, "Copy table").click()
    expect(button(page, "Copy table")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("| $P(A|B)$ | low |")


def test_a_diagram_too_large_to_draw_says_so_above_its_source(page, server, gateway):
    thread = gateway.new_thread()
    thread.add_turn("Draw", "```mermaid\ngraph LR\n" + f"{'Dock' * 20}-->Ship\n" * 100 + "```")
    open_chat(page, server.url, thread)
    expect(page.locator(".code").first).to_contain_text("This diagram is too large to draw.graph LR")


def test_hostile_text_is_inert_everywhere(page, server, gateway):
    leak = f"{gateway.url}/p.png?q=canary"
    hostile = (
        "<style>main{display:none}</style>\n\n"
        "<iframe srcdoc=\"<script>top.document.title='taken'</script>\"></iframe>\n\n"
        f"[click](javascript:document.title='taken') ![map]({leak}) ![ref][r] <img src=\"{leak}\">\n\n[r]: {leak}\n\n"
        f"```mermaid\ngraph LR; A[\"<img src='{leak}'>\"]-->B\n```\n"
    )
    open_chat(page, server.url, gateway.new_thread())
    send(page, hostile)
    run = gateway.next_run().echo()
    look = call("web_fetch", description="Look", url=hostile)
    run.commit(message("ai", "", tool_calls=[look], additional_kwargs={"reasoning_content": hostile}))
    run.commit(result(look, hostile))
    run.say(hostile, size=40)
    run.finish()
    expect_idle(page)
    page.get_by_role("button", name=re.compile("^Look")).click()
    expect(page.locator(".step-details")).to_contain_text("<style>")
    button(page, "Reasoning").click()
    expect(page.locator(".md.quiet").first).to_contain_text("<style>main{display:none}</style>")

    expect(page.locator(".md.quiet").get_by_role("link", name="127.0.0.1").first).to_be_visible()
    expect(
        page.locator(".transcript :is(iframe, style, script, [href^=javascript], img:not([src^=data]))")
    ).to_have_count(0)
    assert page.title() != "taken"
    assert not [path for _, path, _ in gateway.requests if "p.png" in path]
