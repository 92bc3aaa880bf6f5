import asyncio

import pytest

from chat_app.local.demo.script import Reply

from .conftest import HANG, Script, T, calling, chunks, run_body

SUBTASK = calling("task", description="Wait", prompt="wait")


async def redo(client, kind, **body):
    prepared = await client.json("POST", f"{T}/runs/{kind}/prepare", body)
    run = await client.json("POST", f"{T}/runs", {key: prepared[key] for key in ("input", "checkpoint", "metadata")})
    await client.join(run["run_id"])
    return run


@pytest.mark.parametrize(
    ("modes", "events"),
    [("values", {"values"}), (["messages-tuple"], {"messages"}), (["updates", "custom"], {"updates", "custom"})],
)
async def test_only_the_asked_modes_are_streamed_but_everything_is_stored(serve, modes, events):
    client = await serve(Script(SUBTASK).agent)
    frames = await client.say("Hi", stream_mode=modes)
    assert {frame.event for frame in frames} == events | {"metadata", "end"}
    assert [message["type"] for message in await client.history()] == ["human", "ai", "tool", "ai"]


async def test_rejoining_gives_exactly_the_frames_after_the_cursor(serve):
    client = await serve(Script(Reply("word " * 20)).agent)
    run_id = await client.start("Hi")
    frames = await client.join(run_id)
    assert await client.join(run_id, frames[4].id) == frames[5:]


async def test_a_burst_reaches_a_live_reader_but_an_evicted_cursor_gets_a_gap(serve):
    client = await serve(Script(Reply("word " * 400)).agent, replay_window=16)
    frames = await client.say("Hi")
    assert "".join(chunk["content"] for chunk in chunks(frames)) == "word " * 400
    run_id = frames[0].data["run_id"]
    (gap,) = await client.join(run_id, frames[0].id)
    assert gap.event == "gap"
    assert [frame.event for frame in await client.join(run_id, gap.data["latest_available_event_id"])] == ["end"]
    assert await client.join(run_id) == frames[-17:]


async def test_a_silent_stream_gets_heartbeats_and_outlives_its_reader(serve, monkeypatch):
    monkeypatch.setattr("chat_app.local.frames.HEARTBEAT_SECONDS", 0.01)
    client = await serve(Script(HANG).agent)
    async with client.stream("POST", f"{T}/runs/stream", json=run_body("Hi")) as response:
        assert await anext(line async for line in response.aiter_lines() if line.startswith(":")) == ": heartbeat"
    assert (await client.latest_run())["status"] == "running"


async def test_a_busy_thread_refuses_changes(serve):
    client = await serve(Script(HANG).agent)
    starts = await asyncio.gather(*(client.post(f"{T}/runs", json=run_body("Hi")) for _ in range(4)))
    assert sorted(response.status_code for response in starts) == [200, 409, 409, 409]
    assert (await client.delete(T)).status_code == 409
    assert (await client.post(f"{T}/state", json={"values": {"title": "x"}})).status_code == 409
    (thread,) = await client.json("POST", "/api/threads/search", {"status": "running"})
    assert thread["values"] == {"title": "Hi"}


async def test_a_thread_goes_on_after_stop_left_a_call_without_a_result(serve):
    script = Script(SUBTASK, HANG)
    client = await serve(script.agent)
    run_id = await client.start("Go")
    await script.hanging.wait()
    await client.stop(run_id)
    assert (await client.join(run_id))[-1].event == "end"
    assert (await client.latest_run())["status"] == "interrupted"

    await client.say("Again")
    assert [message.type for message in script.prompts[-1]] == ["human", "ai", "tool", "human"]
    assert await client.texts() == ["Go", "", "Again", "Done."]
    assert (await client.post(f"{T}/runs/{(await client.latest_run())['run_id']}/cancel")).status_code == 409


async def test_a_failure_names_its_cause_and_a_retry_does_not_double_the_message(serve):
    script = Script(Reply("Half", failure="quota exceeded"))
    client = await serve(script.agent)
    frames = await client.say("Hi", {"id": "m1"})
    assert [frame.event for frame in frames[-2:]] == ["error", "end"]
    assert frames[-2].data == {"message": "quota exceeded", "name": "RuntimeError"}
    assert (await client.latest_run())["status"] == "error"

    retry = await client.say("Hi", {"id": "m1"})
    assert script.last_prompt == ["Hi"]
    assert await client.start("Hi", {"id": "m1"}) == retry[0].data["run_id"]
    assert await client.texts() == ["Hi", "Done."]


async def test_regenerate_and_edit_replace_the_latest_turn_for_the_model_and_in_history(serve):
    script = Script(Reply("A1"), Reply("A2"), Reply("A2 again"), Reply("A3"))
    client = await serve(script.agent)
    await client.say("Q1", {"id": "q1"})
    await client.say("Q2", {"id": "q2"})
    _, first, _, second = await client.history()
    assert (await client.post(f"{T}/runs/regenerate/prepare", json={"message_id": first["id"]})).status_code == 409
    older = {"human_message_id": "q1", "replacement_text": "x"}
    assert (await client.post(f"{T}/runs/edit-regenerate/prepare", json=older)).status_code == 409

    run = await redo(client, "regenerate", message_id=second["id"])
    assert script.last_prompt == ["Q1", "A1", "Q2"]
    assert await client.texts() == ["Q1", "A1", "Q2", "A2 again"]
    assert (await client.post(f"{T}/runs", json=run_body("Q2", metadata=run["metadata"]))).status_code == 409

    await redo(client, "edit-regenerate", human_message_id="q2", replacement_text="Q3")
    assert script.last_prompt == ["Q1", "A1", "Q3"]
    assert await client.texts() == ["Q1", "A1", "Q3", "A3"]


async def test_editing_a_retried_first_turn_drops_every_attempt(serve):
    script = Script(Reply(failure="down"))
    client = await serve(script.agent)
    await client.say("Q", {"id": "q"})
    await client.say("Q", {"id": "q"})
    await redo(client, "edit-regenerate", human_message_id="q", replacement_text="Edited")
    assert script.last_prompt == ["Edited"]
    assert await client.texts() == ["Edited", "Done."]


async def test_a_summary_shortens_the_prompt_and_leaves_history_whole(serve):
    script = Script(profile={"max_input_tokens": 400})
    client = await serve(script.agent)
    questions = [f"Q{n} " + "long " * 60 for n in range(5)]
    frames = [frame for question in questions for frame in await client.say(question)]
    assert await client.texts() == [text for question in questions for text in (question, "Done.")]
    assert "".join(chunk["content"] for chunk in chunks(frames)) == "Done." * 5
    assert questions[0] not in script.last_prompt
    assert (await client.values())["messages"][0]["additional_kwargs"]["hide_from_ui"]


async def test_modes_switch_off_to_dos_and_subtasks(serve):
    client = await serve(Script(Reply(calls=[*SUBTASK.calls, ("write_todos", {"todos": []})])).agent)
    await client.say("Hi", context={"is_plan_mode": False, "subagent_enabled": False})
    assert [message["status"] for message in await client.history() if message["type"] == "tool"] == ["error"] * 2


async def test_a_question_among_other_calls_still_waits_for_the_user(serve):
    script = Script(Reply(calls=[("ask_clarification", {"question": "Which?"}), ("ls", {"path": "."})]))
    client = await serve(script.agent)
    await client.say("Hi")
    assert len(script.prompts) == 1
    (question,) = (message for message in await client.history() if message["name"] == "ask_clarification")
    assert question["artifact"]["human_input"]["input_mode"] == "free_text"
