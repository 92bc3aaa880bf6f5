from chat_app.local.demo import script, texts

from .conftest import T, chunks, results


async def test_every_starter_has_a_scene(serve):
    client = await serve()
    about = (await client.json("GET", "/api/features"))["threadfold"]
    assert about["demo"]
    assert {s["prompt"] for s in about["starters"]} == {
        script.MARKDOWN,
        script.RESEARCH,
        script.FILES,
        script.QUESTIONS,
    }


async def test_streamed_text_and_reasoning_equal_the_stored_answer(serve):
    client = await serve()
    frames = await client.join(await client.start(script.MARKDOWN))
    _, answer = await client.history()
    assert (frames[0].event, frames[-1].event) == ("metadata", "end")
    assert {chunk["id"] for chunk in chunks(frames)} == {answer["id"]}
    assert "".join(chunk["content"] for chunk in chunks(frames)) == answer["content"] == texts.LEAP_YEARS
    reasoning = "".join(chunk["additional_kwargs"].get("reasoning_content", "") for chunk in chunks(frames))
    assert reasoning == answer["additional_kwargs"]["reasoning_content"] == texts.LEAP_REASONING


async def test_subtasks_run_together_and_keep_their_tokens_to_themselves(serve):
    client = await serve()
    frames = await client.say(script.RESEARCH)
    events = [frame.data for frame in frames if frame.event == "custom"]
    edges = [event["type"] for event in events if event["type"] != "task_running"]
    assert edges[:3] == ["task_started"] * 3
    assert sorted(edges[3:]) == ["task_completed", "task_completed", "task_failed"]

    history = await client.history()
    assert {frame.data[0]["id"] for frame in frames if frame.event == "messages"} == {m["id"] for m in history[1:]}
    outcomes = [m["additional_kwargs"] for m in history if m["name"] == "task"]
    assert sorted(outcome["subagent_status"] for outcome in outcomes) == ["completed", "completed", "failed"]

    run = await client.latest_run()
    assert run["status"] == "success"
    usage = await client.json("GET", f"{T}/token-usage")
    assert usage["by_caller"]["subagent"] == sum(o["subagent_token_usage"]["total_tokens"] for o in outcomes) > 0
    assert usage["total_tokens"] == sum(usage["by_caller"].values())

    task_id = next(event["task_id"] for event in events if event["type"] == "task_completed")
    path = f"{T}/runs/{run['run_id']}/events?event_types=subagent.step&task_id={task_id}"
    steps = await client.json("GET", path)
    assert [row["content"]["kind"] for row in steps] == ["ai", "tool", "ai", "tool", "ai"]
    assert await client.json("GET", f"{path}&after_seq={steps[1]['seq']}&limit=2") == steps[2:4]

    await client.say("thanks")
    assert [todo["status"] for todo in (await client.values())["todos"]] == ["completed"] * 3


async def test_files_are_written_edited_and_presented(serve):
    client = await serve()
    frames = await client.say(script.FILES)
    assert [result["status"] for result in results(frames)] == ["error"] + ["success"] * 6
    assert "Status: final" in (await client.get(f"{T}/artifacts{script.REPORT}")).text
    await client.say("thanks")
    assert (await client.values())["artifacts"] == [script.REPORT, script.TABLE, script.CHART, script.PAGE]


async def test_each_question_ends_the_run_and_its_answer_goes_on(serve):
    client = await serve()
    hidden = {"additional_kwargs": {"hide_from_ui": True}}
    (choice,) = results(await client.say(script.QUESTIONS))
    assert (await client.history())[-1]["id"] == choice["artifact"]["human_input"]["request_id"]
    (form,) = results(await client.say("A hack day", hidden))
    assert [m["artifact"]["human_input"]["input_mode"] for m in (choice, form)] == ["choice_with_other", "form"]
    await client.say("People: 7", hidden)
    assert "    A hack day\n\n    People: 7" in (await client.texts())[-1]


async def test_an_attached_file_is_read(serve):
    client = await serve()
    await client.post(f"{T}/uploads", files={"files": ("海 notes.txt", b"Three starfish")})
    await client.say("", {"additional_kwargs": {"files": [{"filename": "海 notes.txt"}]}})
    assert "Three starfish" in (await client.texts())[-1]
    assert (await client.values())["title"] == "海 notes.txt"


async def test_other_text_is_told_that_this_is_a_demo(serve):
    client = await serve()
    await client.say("What is the capital of Peru?")
    assert (await client.texts())[-1] == texts.ONLY_A_DEMO
