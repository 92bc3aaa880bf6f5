import re

from playwright.sync_api import expect

from tests.support.chat import button, expect_idle, open_chat, rows, saved, send
from tests.support.conversation import call, message, pieces, result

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
    watched = answer.text_content()

    open_chat(page, server.url, thread)
    expect(answer.get_by_role("img", name="Diagram")).to_have_count(1)
    expect(answer).to_have_text(watched)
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
    lines = "".join(f"港 {n},'={n}\r\n" for n in range(400))
    assert saved(page, "Download as CSV") == ("table.csv", f"\ufeffport,depth\r\n{lines}")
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
