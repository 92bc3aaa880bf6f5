"""What every backend must do. Each scenario ends with live, cold and the backend's own state in agreement."""

import pytest

from chat_app.backends.errors import NotFound
from tests.contract.script import HALF, REST
from tests.support.stack import words


@pytest.fixture
def gate(tmp_path):
    """The file that a held answer waits for."""
    yield (gate := tmp_path / "gate")
    gate.touch()


async def test_a_chat(chat):
    await chat.say("hello")
    await chat.say("hello")
    assert (chat.prompts, chat.statuses) == (["hello"] * 2, ["succeeded"] * 2)
    assert "hello" in chat.said
    await chat.agrees()


async def test_a_tool(chat):
    await chat.say("look around")
    assert ([row.step.status for row in chat.rows("step")], chat.statuses) == (["succeeded"], ["succeeded"])
    await chat.agrees()


async def test_a_subtask(chat):
    await chat.say("delegate")
    assert ([row.status for row in chat.rows("subtask")], chat.statuses) == (["succeeded"], ["succeeded"])
    await chat.agrees()


async def test_a_question(chat):
    await chat.say("ask")
    assert chat.statuses == ["waiting"]
    await chat.reply("North")
    assert (chat.prompts, chat.last.status, chat.rows("notice")) == (["ask"], "succeeded", [])
    await chat.agrees()


async def test_stop_and_the_next_turn(chat, gate):
    await chat.send(f"hold {gate}")
    await chat.stop()
    await chat.say("hello")
    assert (chat.statuses, words(chat.tab.turns)[1].strip()) == (["stopped", "succeeded"], HALF.strip())
    await chat.agrees()


async def test_a_failure_and_the_next_turn(chat):
    await chat.say("fail")
    assert "out of order" in chat.last.failure.message
    await chat.say("hello")
    assert chat.statuses == ["failed", "succeeded"]
    await chat.agrees()


@pytest.mark.parametrize("text", [None, "changed"], ids=["regenerate", "edit"])
async def test_running_a_turn_again_replaces_it(chat, text):
    await chat.say("first")
    await chat.say("second")
    old = chat.last.last_reply.id
    await chat.rerun(text)
    await chat.settled()
    assert (chat.prompts, chat.statuses) == (["first", text or "second"], ["succeeded"] * 2)
    assert chat.last.last_reply.id != old
    await chat.agrees()


@pytest.mark.parametrize("ending", ["stopped", "failed"])
@pytest.mark.parametrize("edits", [False, True], ids=["regenerate", "edit"])
async def test_a_second_try_that_does_not_finish_leaves_the_earlier_answer_in_reach(chat, gate, edits, ending):
    gate.touch()
    await chat.say("first")
    await chat.say(f"hold {gate}")
    gate.unlink()
    held = gate.with_name("other") if edits else gate
    if ending == "failed":
        held.with_suffix(".fail").touch()
    await chat.rerun(f"hold {held}" if edits else None)
    await (chat.stop() if ending == "stopped" else chat.settled())
    held.touch()
    assert (chat.last.status, chat.shows(REST)) == (ending, True)
    await chat.agrees()


@pytest.mark.parametrize("upset", ["reload", "restart"])
async def test_an_answer_goes_on_through(chat, gate, upset):
    await chat.send(f"hold {gate}")
    await chat.halfway()
    await getattr(chat, upset)()
    await chat.halfway()
    gate.touch()
    await chat.settled()
    assert (chat.statuses, chat.said) == (["succeeded"], HALF + REST)
    await chat.agrees()


async def test_deleting_stops_the_run_and_leaves_nothing(chat, gate):
    await chat.send(f"hold {gate}")
    await chat.halfway()
    await chat.delete()
    threads = (await chat.stack.backend()).threads
    with pytest.raises(NotFound):
        await threads.summary(chat.id)
    assert chat.id not in [each.id for each in await threads.summaries(50)]
    assert await chat.stack.logged_bytes() == b""
