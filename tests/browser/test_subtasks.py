import asyncio
import threading

from playwright.sync_api import expect

from tests.support.chat import button, expect_idle, open_chat, rows, saved, send
from tests.support.conversation import call, message, result


def task(title):
    return call("task", description=title, prompt=f"Survey the {title}", subagent_type="general-purpose")


def progress(run, to, kind="task_running", **fields):
    run.publish("custom", {"type": kind, "task_id": to["id"], **fields})


def usage(total):
    return {"input_tokens": total, "output_tokens": 0, "total_tokens": total}


def completed(to, text):
    return result(to, text, additional_kwargs={"subagent_status": "completed", "subagent_result_brief": text})


def card(page, title):
    return page.locator(".subtask", has=page.locator(".subtask-title", has_text=title))


def stored_step(index, text):
    return {"seq": index, "content": {"message_index": index, "kind": "ai", "text": text}}


def test_a_slow_backfill_never_undoes_a_newer_live_step(page, server, gateway):
    open_chat(page, server.url, gateway.new_thread())
    send(page, "Survey")
    run, north = gateway.next_run().echo(), task("north shore")
    run.say("I will split this.", north)
    expect(card(page, "north")).to_have_attribute("data-status", "queued")
    expect(page.get_by_text("I will split this.")).to_be_visible()
    progress(run, north, "task_started", model_name="deep")
    expect(card(page, "north")).to_have_attribute("data-status", "running")

    released = threading.Event()

    async def backfill(_):
        await asyncio.to_thread(released.wait, 15)
        return [stored_step(1, "Reading the notes"), stored_step(2, "An old copy")]

    gateway.on("GET", "/events$", backfill)
    card(page, "north").get_by_role("button").click()
    for tokens in (500, 300):
        progress(run, north, message=message("ai", "Counting crabs"), message_index=2, usage=usage(tokens))
    expect(page.get_by_text("Counting crabs")).to_have_count(1)
    released.set()
    expect(page.locator(".subtask-text")).to_have_text(
        ["Survey the north shore", "Reading the notes", "Counting crabs"]
    )
    expect(card(page, "north").locator(".facts")).to_contain_text("Deep500 tokens")

    progress(run, north, message=message("ai", "12 crabs"), message_index=3)
    progress(run, north, "task_completed", result="12 crabs")
    progress(run, north, "task_started")
    run.commit(completed(north, "12 crabs"))
    run.say("Done.")
    expect(page.get_by_text("Done.")).to_be_visible()
    expect(card(page, "north")).to_have_attribute("data-status", "succeeded")
    expect(page.get_by_text("12 crabs")).to_have_count(1)


def test_after_stop_no_card_ever_spins_again(page, server, gateway):
    thread = gateway.new_thread()
    open_chat(page, server.url, thread)
    send(page, "Survey")
    run, tasks = gateway.next_run().echo(), [task("north shore"), task("south shore"), task("reef")]
    run.say("", *tasks)
    progress(run, tasks[1], message=message("ai", "", tool_calls=[call("ls", path="/pools")]), message_index=1)
    progress(run, tasks[2], "task_timed_out", error="Too slow")
    run.commit(completed(tasks[0], "| crabs |\n|---|\n| 12 |"))
    expect(card(page, "south")).to_contain_text("List a folder · /pools")
    expect(card(page, "north")).to_have_attribute("data-status", "succeeded")
    button(page, "Stop").click()
    expect_idle(page)

    open_chat(page, server.url, thread)
    send(page, "Never mind")
    gateway.next_run().echo().chunk("a2", "All right")
    expect(page.get_by_text("All right")).to_be_visible()
    statuses = rows(page, "subtask").locator(".subtask").evaluate_all("cards => cards.map(card => card.dataset.status)")
    assert statuses == ["succeeded", "stopped", "timed_out"]
    card(page, "north").get_by_role("button").click()
    assert saved(page, "Download as CSV") == ("table.csv", '\ufeff"crabs"\r\n"12"\r\n')


def test_to_dos_outlast_the_run_and_a_reload(page, server, gateway):
    thread = gateway.new_thread()
    open_chat(page, server.url, thread)
    send(page, "Plan it")
    todos = [{"content": "Survey", "status": "completed"}, {"content": "Write up", "status": "in_progress"}]
    run, plan = gateway.next_run().echo(), call("write_todos", todos=todos)
    run.say("", plan)
    run.commit(result(plan, "Updated"), todos=todos)
    expect(page.locator(".todos summary")).to_have_text("To-dos 1/2Write up")
    run.say("Half way.")
    run.finish()
    expect_idle(page)
    expect(page.locator(".todos")).to_be_visible()

    open_chat(page, server.url, thread)
    page.locator(".todos summary").click()
    expect(page.locator(".todos li")).to_have_text(["Survey", "Write up"])


def test_each_outcome_is_announced_once_and_tokens_never(page, server, gateway):
    open_chat(page, server.url, gateway.new_thread(turns=2))
    page.evaluate(
        """() => {
          window.said = [];
          new MutationObserver(changes => changes.forEach(({target}) => {
            const element = target.closest ? target : target.parentElement;
            const region = element?.closest("[role=status], [role=alert], [aria-live]");
            if (region?.textContent) said.push(region.textContent);
          })).observe(document.body, {subtree: true, childList: true, characterData: true});
        }"""
    )
    for number, status in enumerate(("success", "error"), 1):
        send(page, "Go")
        run = gateway.next_run().echo()
        run.chunk(status, f"Words {number}")
        expect(page.get_by_text(f"Words {number}")).to_be_visible()
        if status == "success":
            run.commit(message("ai", "Words 1", id=status))
        run.finish(status)
        expect_idle(page)
    assert page.evaluate("said") == ["The answer is ready.", "The run failed."]
