"""What each optional part must do, on the backends that have it."""

import pytest

from chat_app.backends.errors import BackendError
from chat_app.backends.files import sha256
from chat_app.fold.messages import Attachment
from tests.contract.script import NOTES
from tests.support.conversation import new_id
from tests.support.stack import words


async def part(chat, name):
    return getattr(await chat.stack.backend(), name) or pytest.skip(f"This backend has no {name}.")


async def test_uploads(chat):
    async def chunks():
        yield "潮".encode()

    uploads, name = await part(chat, "uploads"), 'tide "潮" 50%.txt'
    await chat.say("hello")
    stored = await uploads.store(chat.id, Attachment(name, 3), chunks())
    assert stored == Attachment(name, 3, f"/mnt/user-data/uploads/{name}")
    assert (await uploads.names(chat.id), (await uploads.limits()).files > 0) == ({name}, True)
    await uploads.remove(chat.id, name)
    assert await uploads.names(chat.id) == set()


async def test_a_runs_changes_and_saving_a_file(chat):
    changes, files = await part(chat, "changes"), (await part(chat, "files"))(chat.id)
    await chat.say("write")
    assert [(each.path, each.added) for each in await changes.of_run(chat.id, chat.last.run_id)] == [(NOTES, 1)]
    old = sha256((await files.head(NOTES, 100)).data)
    await files.save(NOTES, "High tide\r\n", old)
    with pytest.raises(BackendError):
        await files.save(NOTES, "Over a change that it has not seen", old)
    assert (await files.head(NOTES, 100)).data == b"High tide\r\n"


async def test_memory(chat):
    memory, text = await part(chat, "memory"), f"Sails ferry {new_id()}"
    [fact] = [each for each in (await memory.add_fact(text, {})).facts if each.text == text]
    edited = await memory.edit_fact(fact.id, f"{text} daily", {"percent": "80"})
    assert [(each.text, each.percent) for each in edited.facts if each.id == fact.id] == [(f"{text} daily", 80)]
    assert text in (await memory.export()).decode()
    await memory.delete_fact(fact.id)
    assert text not in repr(await memory.read())


async def test_skills(chat):
    skills = await part(chat, "skills")
    name = (await skills.offers())[0].name
    await skills.turn(name, False)
    offered, switches = await skills.offers(), await skills.switches()
    await skills.turn(name, True)
    assert name not in [each.name for each in offered]
    assert [each.enabled for each in switches if each.name == name] == [False]


async def test_a_threads_agent(chat):
    agents = await part(chat, "agents")
    await chat.say("hello")
    await agents.assign(chat.id, "analyst")
    assert await agents.of_thread(chat.id) == "analyst"


async def test_feedback(chat):
    feedback = await part(chat, "feedback")
    await chat.say("hello")
    for rating in (1, -1, 0):
        await feedback.rate(chat.id, chat.last.run_id, rating)
        assert await feedback.rating(chat.id, chat.last.run_id) == rating


async def test_a_branch(chat):
    branches = await part(chat, "branches")
    await chat.say("first")
    await chat.say("second")
    first = chat.tab.turns[0]
    copied = await chat.stack.cold(await branches.create(chat.id, first, ""))
    assert (words(copied), copied[0].last_reply.copied) == (words([first]), True)
