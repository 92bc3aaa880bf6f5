import asyncio

import pytest
from playwright.sync_api import expect

from tests.support.chat import button, expect_idle, open_chat, send
from tests.support.conversation import call, message, new_id, result
from tests.support.files import OUTPUTS, Folder, Writing

UPLOADS = "/mnt/user-data/uploads"


@pytest.fixture
def folder(gateway, tmp_path):
    return Folder(gateway, tmp_path)


def expect_files(page, names):
    expect(page.get_by_role("complementary", name="Files").get_by_role("option")).to_have_text(names)


def attach(thread, name):
    files = [{"filename": name, "size": 3, "path": f"{UPLOADS}/{name}"}]
    run_id = new_id()
    thread.store(message("human", "Read this", additional_kwargs={"files": files}), run_id)
    thread.store(message("ai", "Read"), run_id)


def answer(gateway, pattern, files):
    gateway.on("GET", pattern, lambda _: asyncio.sleep(0, {"files": files}))


def run_command(page, gateway, **statuses):
    send(page, "Run it")
    run, command = gateway.next_run().echo(), call("bash", command="make")
    changes = [{"path": f"{OUTPUTS}/{name}", "status": status} for name, status in statuses.items()]
    answer(gateway, f"{run.id}/workspace-changes", changes)
    run.say("", command)
    run.commit(result(command, "Made"))
    return run


def test_uploads_and_outputs_that_were_not_presented_are_listed_alike_live_and_cold(new_page, server, gateway, folder):
    thread = gateway.new_thread()
    attach(thread, "in.csv")
    page = open_chat(new_page(), server.url, thread)
    button(page, "Files").click()
    expect_files(page, ["in.csv"])

    run = run_command(page, gateway, chart="created", scratch="deleted")
    Writing(run, "notes.md").add("Notes").end()
    Writing(run, "scratch").add("Gone").end()
    Writing(run, "refused.md").add("Never").end("Error: no room")
    run.commit(message("ai", "Done"), artifacts=[folder.put("a report.md", "Report")])
    run.finish()
    expect_idle(page)
    page.get_by_role("combobox", name="File").select_option(label="a report.md")
    names = ["in.csv", "chart", "notes.md", "a report.md"]
    expect_files(page, names)

    cold = open_chat(new_page(), server.url, thread)
    button(cold, "Files").click()
    expect_files(cold, names)


def test_a_chat_has_the_files_button_once_a_command_has_made_a_file(new_page, server, gateway, folder):
    thread = gateway.new_thread(turns=1)
    page = open_chat(new_page(), server.url, thread)
    run = run_command(page, gateway, made="created")
    folder.put("made", "By the command")
    expect(button(page, "Files")).to_have_count(0)
    assert not [path for _, path, _ in gateway.requests if path.endswith(("/uploads/list", "/workspace-changes"))]
    run.say("Done")
    run.finish()
    for each in (page, open_chat(new_page(), server.url, thread)):
        button(each, "Files").click()
        expect(each.locator(".panel-body")).to_have_text("By the command")


def test_files_from_before_the_loaded_turns_are_listed(page, server, gateway):
    thread = gateway.new_thread()
    run = thread.start_elsewhere("Run it").echo()
    run.say("Done")
    run.finish()
    answer(gateway, f"{run.id}/workspace-changes", [{"path": f"{OUTPUTS}/old.png", "status": "created"}])
    attach(thread, "old.csv")
    answer(gateway, "/uploads/list$", [{"filename": "old.csv"}])
    for number in range(150):
        thread.add_turn(f"Question {number}", "Answer")
    open_chat(page, server.url, thread)
    button(page, "Files").click()
    expect_files(page, ["old.csv", "old.png"])
