import json

from playwright.sync_api import expect

from chat_app.runs.run_file import load_run
from tests.render.replay.helpers import EXPORTED
from tests.support.chat import button, expect_idle, open_chat, rows, send, transcript
from tests.support.conversation import call, result


def inspect(page):
    button(page.locator("main"), "Inspect this run").last.click()
    return page.get_by_role("dialog", name="Run inspector")


def test_a_run_is_scrubbed_stepped_played_and_exported_without_touching_the_thread(page, server, gateway):
    open_chat(page, server.url, gateway.new_thread(turns=1))
    dialog = inspect(page)
    expect(dialog).to_contain_text("not in the run log")
    page.keyboard.press("Escape")
    expect(page.locator(".inspector")).to_have_count(0)

    send(page, "Fetch it")
    run = gateway.next_run().echo()
    fetch = call("bash", description="Call the API", command="curl https://me:hunter2@example.com")
    run.say("Trying.", fetch)
    expect(page.locator(".step")).to_have_attribute("data-status", "running")
    expect(inspect(page).get_by_role("slider")).to_be_focused()
    page.keyboard.press("Escape")  # must not stop the run
    expect(page.locator(".inspector")).to_have_count(0)
    inspect(page)
    expect(dialog.locator(".step")).to_have_attribute("data-status", "running")
    expect(dialog.locator(".elapsed")).to_have_count(0)
    run.commit(result(fetch, "three ferries"))
    run.say("One, two, three.", size=5)
    run.finish()
    expect(rows(dialog, "answer")).to_have_text("One, two, three.")
    assert transcript(dialog) == transcript(page.locator("main"))[2:]
    expect(dialog.locator(".turn-footer").get_by_role("button")).to_have_count(0)

    with page.expect_download() as download:
        dialog.get_by_role("link", name="Export").click()
    assert b"hunter2" not in download.value.path().read_bytes()
    events = load_run(download.value.path()).events
    second_word = next(event for event in events if getattr(event.change, "text", "") == "two, ")

    slider, words = dialog.get_by_role("slider"), rows(dialog, "steps").last
    for _ in events[second_word.seq :]:
        page.keyboard.press("ArrowLeft")
    expect(words).to_have_text("One, two,")
    button(dialog, "Next event").click()
    expect(words).to_have_text("One, two, three")
    box = slider.bounding_box()
    slider.hover()
    page.mouse.down()
    page.mouse.move(box["x"], box["y"], steps=20)
    page.mouse.up()
    expect(dialog.locator("[data-row]")).to_have_count(0)
    page.keyboard.press("Space")
    expect(rows(dialog, "answer")).to_have_text("One, two, three.")

    dialog.locator(".lane[data-kind=tool]").click()
    expect(words).to_contain_text("Call the API")
    words.get_by_role("button").click()
    expect(dialog.locator(".step-details")).to_contain_text("three ferries")
    expect(page.locator("main .step-details")).to_have_count(0)

    dialog.get_by_label("Events", exact=True).check()
    dialog.get_by_label("Filter events").fill("example.com")
    expect(dialog.locator(".event-list code")).to_have_text(["ArgumentDelta", "MessageStored"])
    dialog.locator(".event-list button").first.click()
    expect(dialog.locator(".event-list pre")).to_contain_text("https://me:[redacted]@example.com")
    expect(dialog.locator(".step")).to_have_attribute("data-status", "queued")

    button(dialog, "Close").click()
    expect_idle(page)
    assert run.cancels == 0
    page.get_by_role("button", name="Call the API").click()
    expect(page.locator("main .step-details")).to_be_visible()


def test_the_inspector_keeps_its_place_through_a_network_cut(page, server, gateway, start_relay):
    relay = start_relay(server.port)
    send(open_chat(page, relay.url), "Count")
    run = gateway.next_run().echo()
    run.say("One, two, three.", size=5)
    run.finish()
    expect(rows(page, "answer")).to_have_text("One, two, three.")
    dialog = inspect(page)
    dialog.get_by_label("Events", exact=True).check()
    dialog.get_by_label("Filter events").fill("two, ")
    expect(dialog.locator(".event-list code")).to_have_text(["MessageDelta", "MessageStored"])
    dialog.locator(".event-list button").first.click()
    expect(rows(dialog, "steps")).to_have_text("One, two,")

    relay.drop()
    run.thread.start_elsewhere("Back again").echo()
    expect(rows(page.locator("main"), "user").last).to_have_text("Back again")
    expect(dialog.locator(".event-list pre")).to_be_visible()
    button(dialog, "Next event").click()
    expect(rows(dialog, "steps")).to_have_text("One, two, three")
    expect(dialog.get_by_label("Filter events")).to_have_value("two, ")
    expect(dialog.locator(".event-list code")).to_have_count(2)

    relay.go_offline()
    button(dialog, "Close").click()
    relay.go_online()
    expect(page.locator(".inspector")).to_have_count(0)


def test_the_replay_command_opens_a_cut_off_file_with_no_backend(page, start_threadfold, tmp_path):
    lines = EXPORTED.read_bytes().splitlines()
    expected = json.loads(lines[0])["events"]
    (tmp_path / "cut.jsonl").write_bytes(b"\r\n".join(lines)[:-10])
    env = {"THREADFOLD_MODEL": "not:used", "REFLEX_REDIS_TOKEN_EXPIRATION": "2"}
    server = start_threadfold(args=["replay", str(tmp_path / "cut.jsonl")], env=env)
    page.goto(server.url)
    dialog = page.get_by_role("dialog", name="Run inspector")
    expect(dialog).to_contain_text(f"This file is cut off. It plays up to event {expected - 1} of {expected}.")
    page.keyboard.press("Escape")
    page.wait_for_timeout(3000)  # idle for longer than a closed tab's state is kept
    dialog.locator(".subtask-head").first.click()
    expect(dialog.locator(".subtask-body")).to_contain_text("Result")
    dialog.get_by_role("slider").press("Home")
    expect(rows(dialog, "subtask")).to_have_count(0)

    page.reload()
    expect(rows(dialog, "subtask")).to_have_count(3)
    expect(page.locator(".banner")).to_have_count(0)
    assert not server.data_dir.exists()
    assert "Traceback" not in server.log
