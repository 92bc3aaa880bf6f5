"""What the backend sends must have the fields, of the types, that a real gateway was recorded sending."""

import json
import re
from pathlib import Path

from chat_app.local.demo import script

from .conftest import T

RECORDINGS = Path(__file__).parent.parent / "recordings"
# Their keys depend on the provider, the tool or the thread.
OPEN_ENDED = {"additional_kwargs", "response_metadata", "metadata", "args", "values", "by_model", "config"}
LEFT_OUT = {"input_token_details", "output_token_details", "llm_call_count", "middleware_tokens", "message_count"}
LEFT_OUT |= {"limits", "symlink", "symlink_created", "symlink_target_before", "symlink_target_after"}


def assert_shape(ours, recorded, where=""):
    if ours is None or recorded is None:
        return
    assert type(ours) is type(recorded), where
    if isinstance(recorded, dict):
        assert recorded.keys() - LEFT_OUT <= ours.keys(), where
        for key in recorded.keys() - LEFT_OUT - OPEN_ENDED:
            assert_shape(ours[key], recorded[key], f"{where}.{key}")
    elif isinstance(recorded, list) and ours and recorded:
        assert_shape(ours[0], recorded[0], f"{where}[0]")


def load(path):
    return json.loads((RECORDINGS / path).read_bytes())


def reply_to(scenario, ending):
    calls = (call for call in load(f"{scenario}/calls.json") if call["response"]["status"] == 200)
    return next(call["response"]["body"] for call in calls if ending in call["path"])


def recorded_frames(path):
    found = re.findall(r"event: (.+)\ndata: (.+)\n", (RECORDINGS / path).read_text(encoding="utf-8"))
    return [(event, json.loads(data)) for event, data in found]


def first_of_each_kind(frames):
    kinds = {}
    for event, data, *_ in frames:
        if event == "messages":
            question = (data[0].get("artifact") or {}).get("human_input", {})
            kinds.setdefault(question.get("input_mode") or data[0]["type"], data[0])
        elif event == "updates" and data.get("model"):
            kinds.setdefault("model update", data)
        elif event in ("custom", "metadata", "gap", "error"):
            kinds.setdefault(data.get("type", event), data)
    return kinds


async def test_frames_look_like_the_recorded_ones(serve):
    client = await serve(replay_window=64)
    frames = await client.say(script.RESEARCH)
    frames += await client.join(frames[0].data["run_id"], frames[0].id)
    frames += await client.say(script.QUESTIONS)
    frames += await client.say("A hack day", {"additional_kwargs": {"hide_from_ui": True}})
    frames += await client.say(script.FILES, config={"recursion_limit": 1})
    streams = [f"{name}/stream.sse" for name in ("subtasks", "clarification", "clarification-form", "run-error")]
    recorded = first_of_each_kind(frame for path in [*streams, "gap/stream-2.sse"] for frame in recorded_frames(path))
    ours = first_of_each_kind(frames)
    assert len(ours) == 12
    for kind, frame in ours.items():
        assert_shape(frame, recorded[kind], kind)


async def test_replies_look_like_the_recorded_ones(serve):
    client = await serve()
    await client.say(script.RESEARCH)
    run = await client.latest_run()
    assert_shape(run, load("subtasks/runs.json")[0])
    assert_shape(await client.json("GET", f"{T}/state"), load("subtasks/state.json"))
    assert_shape(await client.json("GET", f"{T}/token-usage"), reply_to("subtasks", "token-usage"))
    steps = await client.json("GET", f"{T}/runs/{run['run_id']}/events?event_types=subagent.step")
    assert_shape(steps[0], reply_to("subtasks", "subagent.step")[0])
    page, recorded_page = await client.json("GET", f"{T}/messages/page"), load("subtasks/history.json")[0]["body"]
    assert page.keys() == recorded_page.keys()
    recorded_rows = {row["event_type"]: row for row in recorded_page["data"]}
    for row in page["data"]:
        assert_shape(row, recorded_rows[row["event_type"]])

    await client.say(script.FILES, {"id": "q"})
    changes = await client.json("GET", f"{T}/runs/{(await client.latest_run())['run_id']}/workspace-changes")
    assert len(changes["files"]) == 4
    assert_shape(changes, reply_to("artifact", "workspace-changes"))
    for scenario, route, body in [
        ("regenerate", "regenerate", {"message_id": (await client.history())[-1]["id"]}),
        ("edit-and-regenerate", "edit-regenerate", {"human_message_id": "q", "replacement_text": "x"}),
    ]:
        prepared, recorded = await client.json("POST", f"{T}/runs/{route}/prepare", body), reply_to(scenario, "prepare")
        assert prepared.keys() == recorded.keys()
        assert prepared["metadata"].keys() == recorded["metadata"].keys()
