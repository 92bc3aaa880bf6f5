import asyncio
import re

from playwright.sync_api import expect

from tests.support.chat import button, composer, open_chat, rows, send
from tests.support.conversation import call, message, result

# The page's text and labels, hidden ones too.
ALL_WORDS = """() => {
  const body = document.body.cloneNode(true);
  body.querySelectorAll("script, style, kbd").forEach((each) => each.remove());
  const texts = (node) => node.nodeType === Node.TEXT_NODE ? [node.data] : [
    ...["aria-label", "aria-valuetext", "title", "placeholder", "alt"].map((name) => node.getAttribute?.(name) ?? ""),
    ...[...node.childNodes].flatMap(texts),
  ];
  return [document.title, ...texts(body)].join(" ");
}"""
NAMES = {"Threadfold", "Markdown", "JSON", "Token", "English"}


def english_on(page):
    return set(re.findall("[A-Za-z]+", page.evaluate(ALL_WORDS))) - NAMES


def test_a_chinese_browser_gets_no_english_until_the_cookie_asks_for_it(new_page, server, gateway):
    gateway.on("GET", "/api/models", lambda _: asyncio.sleep(0, {"models": [{"name": "m", "display_name": "模型甲"}]}))
    page = open_chat(new_page(locale="zh-CN"), server.url, gateway.new_thread("渡轮"))
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.get_by_role("heading", name="今天想做点什么？")).to_be_visible()

    send(page, "几点开船？")
    run = gateway.next_run().echo()
    search = call("web_search", query="时刻表")
    run.say("我查一下。", search)
    expect(page.locator(".step-label")).to_have_text("搜索网页")
    expect(page.locator(".elapsed")).to_have_text(re.compile(r"\d+秒"))
    assert english_on(page) == set()

    run.commit(result(search, "八点"))
    usage = {"input_tokens": 12_000, "output_tokens": 300, "total_tokens": 12_300}
    run.commit(message("ai", "八点。\n\n```\n8:00\n```", usage_metadata=usage))
    run.finish()
    expect(page.locator(".turn-footer .facts")).to_contain_text("1.2万 Token")
    button(page, "对话选项").click()
    gateway.refuse("POST", "/api/threads/[^/]+/state", 403, "只读")
    button(page.get_by_role("dialog"), "重命名").click()
    page.get_by_label("名称").fill("新名称")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("后端拒绝了请求（HTTP 403）：只读")
    assert english_on(page) == {"HTTP"}
    page.keyboard.press("Escape")

    assert "\n## 你\n" in page.evaluate("url => fetch(url).then(reply => reply.text())", f"/export/{run.thread.id}.md")
    reading = page.context.new_page()
    reading.goto(f"{server.url.rstrip('/')}/read/{run.thread.id}")
    expect(reading.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(reading.get_by_text("搜索网页 · 时刻表")).to_be_visible()
    assert english_on(reading) == set()
    reading.close()

    send(page, "再查一次")
    labels = ["constructor", "Open the template"]
    gateway.next_run().echo().say("", *(call("bash", description=label) for label in labels))
    expect(page.locator(".step-label")).to_have_text(["搜索网页", *labels])

    page.context.add_cookies([{"name": "threadfold_lang", "value": "en", "url": server.url}])
    open_chat(page, server.url, run.thread)
    expect(page.locator("html")).to_have_attribute("lang", "en")
    expect(composer(page)).to_have_attribute("aria-label", "Message")
    expect(rows(page, "user").first).to_have_text("几点开船？")
    assert page.evaluate("globalThis.catalogue") is None
