import json

from playwright.sync_api import expect

from tests.support.chat import button, composer, open_chat
from tests.support.conversation import call, message, new_id, result
from tests.support.preferences import SERVER_SECRET, Preferences, open_settings

LIGHT, DARK = "rgb(253, 253, 252)", "rgb(24, 25, 27)"
# Headless Chromium refuses all notifications.
NOTIFICATIONS = """window.shown = [];
window.Notification = class {
  static permission = "default";
  static requestPermission = async () => (Notification.permission = window.answer);
  constructor(title, { body }) { shown.push(body); }
}"""


def test_token_use_can_be_shown_for_each_step(page, server, gateway):
    thread, run_id, calls = gateway.new_thread(), new_id(), [call("ls", path="/a"), call("ls", path="/b")]
    asking = message("ai", "", tool_calls=calls, usage_metadata={"input_tokens": 120, "output_tokens": 30})
    answer = message("ai", "Both are empty", usage_metadata={"input_tokens": 200, "output_tokens": 5})
    for each in (message("human", "Look"), asking, *(result(each, "") for each in calls), answer):
        thread.store(each, run_id)
    open_chat(page, server.url, thread)
    expect(page.locator(".turn-footer").get_by_text("355 tokens")).to_be_visible()
    expect(page.locator(".spent:visible")).to_have_count(0)

    button(page, "Settings").click()
    page.get_by_role("dialog").get_by_label("Token use").select_option("For each step")
    expect(page.locator(".spent:visible")).to_have_text(["120 in, 30 out", "320 in, 35 out"])


def test_theme_language_and_notifications_are_kept_by_the_browser(page, server, gateway):
    thread = gateway.new_thread(turns=1)
    page.add_init_script(NOTIFICATIONS)
    open_chat(page, server.url, thread)
    button(page, "Settings").click()
    dialog, body = page.get_by_role("dialog", name="Settings"), page.locator("body")
    dialog.get_by_label("Theme").select_option("Dark")
    expect(body).to_have_css("background-color", DARK)

    without_the_app = page.context.new_page()
    without_the_app.route("**/assets/*.js", lambda route: route.fulfill(content_type="text/plain", body=""))
    for path in ("/", f"/read/{thread.id}"):
        without_the_app.goto(server.url + path)
        expect(without_the_app.locator("body")).to_have_css("background-color", DARK)
    without_the_app.close()

    page.emulate_media(color_scheme="dark")
    for theme, colour in (("Light", LIGHT), ("System", DARK)):
        dialog.get_by_label("Theme").select_option(theme)
        expect(body).to_have_css("background-color", colour)

    dialog.get_by_label("Token use").select_option("Hidden")
    expect(page.locator(".usage > button")).to_be_hidden()
    dialog.get_by_label("Token use").select_option("Only the total")
    expect(page.locator(".usage > button")).to_be_visible()

    switch = dialog.get_by_role("switch")
    page.evaluate("answer = 'denied'")
    switch.click()
    expect(dialog).to_contain_text("The browser blocks notifications")
    expect(switch).not_to_be_checked()
    page.evaluate("answer = 'granted', Notification.permission = 'default'")
    switch.click()
    button(dialog, "Send a test notification").click()
    assert page.evaluate("[shown, localStorage['threadfold:notify']]") == [["Notifications are working."], "on"]

    for language, cookies in (("zh-CN", ["zh-CN"]), ("", [])):
        with page.expect_event("load"):
            page.locator("select[name=lang]").select_option(value=language)
        assert [each["value"] for each in page.context.cookies() if each["name"] == "threadfold_lang"] == cookies
        open_chat(page, server.url).keyboard.press("ControlOrMeta+,")
        expect(page.locator("select[name=lang]")).to_have_value(language)

    page.keyboard.press("Escape")
    page.keyboard.press("ControlOrMeta+k")
    expect(page.locator(".palette [data-thread] time")).to_be_visible()
    page.keyboard.type("light\n")
    expect(body).to_have_css("background-color", LIGHT)
    page.keyboard.press("ControlOrMeta+/")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()


def test_skills_tools_and_memory_are_read_when_shown_and_changed_in_place(page, server, gateway):
    kept, frames = Preferences(gateway), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    dialog = open_settings(open_chat(page, server.url, gateway.new_thread(turns=1)), "Skills")
    assert not [path for _, path, _ in gateway.requests if "memory" in path or "mcp" in path]
    expect(dialog).to_contain_text("Reads <b>tides</b>.")
    dialog.get_by_role("switch", name="tide-tables").click()
    expect(dialog.get_by_role("switch", name="tide-tables")).to_be_checked()
    gateway.refuse("PUT", "/skills/", 403)
    dialog.get_by_role("switch", name="deep-research").click()
    expect(dialog.get_by_role("alert")).to_have_text("Only an administrator can change this.")
    expect(dialog.get_by_role("switch", name="deep-research")).to_be_checked()
    button(dialog, "Create skill").click()
    expect(composer(page)).to_have_value("Help me create a new skill with skill-creator. It should: ")
    expect(page.locator("main")).to_have_attribute("data-phase", "new")

    open_settings(page, "Tools").get_by_role("switch", name="charts").click()
    expect(dialog.get_by_role("switch")).to_be_checked()
    assert kept.servers["charts"]["args"][1] == SERVER_SECRET
    assert "Draws charts." in str(frames)
    assert SERVER_SECRET not in str(frames)
    gateway.refuse("GET", "/mcp/", 403)
    open_settings(page, "General")
    expect(open_settings(page, "Tools").get_by_role("alert")).to_contain_text("Only an administrator")

    entries = open_settings(page, "Memory").locator("li .setting > div > span, li.setting p")
    field = dialog.get_by_role("textbox", name="Fact")
    button(dialog, "Add fact").click()
    field.fill("Prefers metric units")
    field.press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("That is a duplicate.")
    field.fill("Lives in 上海")
    field.press("Enter")
    expect(entries).to_have_text(["Runs a ferry line.", "Prefers metric units", "Lives in 上海"])
    dialog.get_by_role("searchbox").fill("METRIC")
    expect(entries).to_have_text(["Prefers metric units"])
    expect(dialog.locator(".facts > span")).to_have_text(["Context", "90% sure"])
    button(dialog, "Edit fact").click()
    field.fill("Prefers metric tonnes")
    field.press("Enter")
    expect(entries).to_have_text(["Prefers metric tonnes"])
    button(dialog, "Edit fact").click()
    expect(dialog.get_by_label("Category")).to_have_value("context")
    dialog.get_by_label("Category").select_option("Preference")
    dialog.get_by_label("Confidence").fill("75")
    page.keyboard.press("Enter")
    expect(dialog.locator(".facts > span")).to_have_text(["Preference", "75% sure"])
    assert kept.memory["facts"][0]["confidence"] == 0.75
    button(dialog, "Delete fact").click()
    button(dialog, "Delete").click()
    expect(dialog).to_contain_text("Nothing matches.")
    expect(dialog.get_by_role("region", name="Memory")).to_be_focused()
    dialog.get_by_role("searchbox").fill("")
    dialog.get_by_label("Show").select_option("Facts")
    expect(entries).to_have_text(["Lives in 上海"])

    button(dialog, "Add fact").click()
    field.fill("A passing thought")
    field.press("Enter")
    expect(entries).to_have_count(2)
    button(dialog, "Delete fact").last.click()
    button(dialog, "Delete").click()
    expect(entries).to_have_text(["Lives in 上海"])
    expect(button(dialog, "Edit fact")).to_be_focused()

    with page.expect_download() as download:
        dialog.get_by_role("link", name="Export").click()
    exported = download.value.path().read_text(encoding="utf-8")
    button(dialog, "Clear").click()
    page.keyboard.press("Escape")
    expect(button(dialog, "Clear memory")).to_have_count(0)
    button(dialog, "Clear").click()
    button(dialog, "Clear memory").click()
    expect(dialog).to_contain_text("Nothing is remembered yet.")

    def upload(content):
        dialog.get_by_label("Memory file").set_input_files({"name": "m.json", "mimeType": "", "buffer": content})
        button(dialog, "Replace memory").click()

    button(dialog, "Import").click()
    for content, cause in ((b'{"messages": []}', "not an exported memory"), (b" " * 2_000_001, "2 MB at most")):
        upload(content)
        expect(dialog.get_by_role("alert")).to_contain_text(cause)
    upload(exported.encode("utf-8-sig"))
    expect(entries).to_have_text(["Lives in 上海"])
    expect(button(dialog, "Replace memory")).to_have_count(0)
    assert kept.memory["user"] == json.loads(exported)["user"]
