"""The data folder of the real command, byte by byte."""

from playwright.sync_api import expect

from chat_app.local.demo.script import MARKDOWN
from tests.browser.test_threads import choose
from tests.browser.test_uploads import expect_attached, pick
from tests.released.stores import copy_of
from tests.support.chat import button, expect_idle, open_chat, rows, send


def holders(folder, *phrases):
    """The files that hold any of the phrases, in their bytes or their names."""
    contents = {path: path.read_bytes() if path.is_file() else b"" for path in folder.rglob("*")}
    return {
        path.relative_to(folder).parts[0]
        for path, content in contents.items()
        if any(phrase in path.name or phrase.encode() in content for phrase in phrases)
    }


def delete(page, title):
    choose(page, f"Options for {title}", "Delete")
    button(page, "Delete").click()
    expect(button(page, f"Options for {title}")).to_have_count(0)


def test_after_a_delete_and_a_clean_stop_no_byte_of_the_chat_is_left(page, start_threadfold, tmp_path):
    folder = copy_of("built_in", tmp_path)
    server = start_threadfold(data_dir=folder)
    open_chat(page, server.url)
    pick(page, ("quokka.txt", b"wombat burrows"))
    expect_attached(page, "quokka.txt")
    send(page, "Numbat notes")
    expect(rows(page, "answer")).to_contain_text("wombat burrows")
    expect_idle(page)
    thread_id = page.url.rpartition("/")[2]
    send(page, MARKDOWN)
    expect(rows(page, "user")).to_have_count(2)

    # The index holds words in lower case.
    phrases = [thread_id, "quokka", "wombat", "Numbat", "numbat", "leap year"]
    # Of two chats that an earlier version stored: a title, an upload, a queued message and its file.
    phrases += ["Interest report", "compound", "starfish", "Julian", "later.txt"]
    assert holders(folder, *phrases) >= {"threadfold.db-wal", "threads.sqlite", "checkpoints.sqlite", "files"}
    for title in ("Numbat notes", "Interest report", "hello"):
        delete(page, title)
    assert server.stop() == 0
    assert holders(folder, *phrases) == set()
    assert holders(folder, "team day") == {"threadfold.db", "threads.sqlite", "checkpoints.sqlite"}
