"""Every DeerFlow recording, through the real server code, against the files that the backend itself saved."""

import random
import re

import pytest

from chat_app.fold.messages import Prompt
from chat_app.fold.reducer import MISSING, replay
from chat_app.fold.text import joined
from tests.support.browser_store import Mirror
from tests.support.clock import simulated
from tests.support.recordings import DEERFLOW, Replay, history_rows, recorded, runs_of
from tests.support.stack import outline, rows_of

each_recording = pytest.mark.parametrize("name", DEERFLOW)

# The answers that were cut short, which only the stream has.
UNSTORED = {
    "conflict": "wave 1. wave 2. ",
    "disconnect-default": "wave 1. wave 2. wave 3. ",
    "model-drop": "This answer breaks off in the mid",
    "stop": "wave 1. wave 2. wave 3. wave 4. wave 5. ",
    "stop-rollback": "wave 1. wave 2. wave 3. ",
}


def expected(name):
    """The visible messages as (id, text, reasoning, calls), worked out from the saved history and state alone."""
    suffix = runs_of(name)[-1].suffix
    raws = [row["content"] for row in history_rows(name, suffix)] + recorded(name, f"state{suffix}")["values"][
        "messages"
    ]
    results = {raw["tool_call_id"]: raw["content"] for raw in raws if raw["type"] == "tool"}
    found = {}
    for raw in raws:
        extra = raw["additional_kwargs"]
        if raw["type"] == "human":
            text = extra.get("original_user_content") or raw["content"]
            text = extra["human_input_response"]["value"] if extra.get("hide_from_ui") else text
            found.setdefault(raw["id"].replace("__user", ""), (text if isinstance(text, str) else text[0]["text"],))
        elif raw["type"] == "ai" and not extra.get("deerflow_error_fallback"):
            thought, text = re.fullmatch(r"(?s)(?:<think>(.*)</think>)?(.*)", raw["content"]).groups()
            calls = [(call["id"], call["name"], results.get(call["id"])) for call in raw["tool_calls"]]
            found.setdefault(raw["id"], (text, thought or extra.get("reasoning_content") or "", calls))
    return [(key, *rest) for key, rest in found.items()]


def stored(turns):
    found = []
    for message in (turn.messages[key] for turn in turns for key in turn.order):
        if isinstance(message, Prompt):
            found.append((message.id, message.text))
        elif message.stored and not message.failure:
            valid = [call for call in message.calls if not call.result or call.result.error_type != "invalid_arguments"]
            calls = [(call.id, call.tool, call.result and call.result.text) for call in valid]
            found.append((message.id, joined(message.text), joined(message.reasoning), calls))
    return found


def drafts(turns):
    return "".join(joined(draft.text) for turn in turns for draft in turn.drafts())


@simulated
async def course(name, **options):
    """Each different transcript that showed on the way, and the last."""
    seen = []
    async with Replay(name, **options) as played:
        async for _ in played.steps():
            if (now := outline(played.watch.turns)) not in seen[-1:]:
                seen.append(now)
        return [*seen, outline(played.watch.turns)]


@each_recording
@pytest.mark.parametrize("foreign", [False, True], ids=["ours", "foreign"])
@simulated
async def test_a_recording_folds_to_what_the_backend_stored(name, foreign):
    async with Replay(name, foreign=foreign) as played:
        async for _ in played.steps():
            streamed = list(played.watch.turns)
        turns = played.watch.turns
        assert stored(turns) == expected(name)
        assert drafts(turns) == UNSTORED.get(name, "")
        # The stream alone had it right, before state was loaded at the end.
        assert streamed[-1].active
        assert stored(streamed) == stored(turns[: len(streamed)])
        assert drafts(streamed) == drafts(turns)


@each_recording
@simulated
async def test_chunks_alone_add_up_to_the_stored_message(name):
    async with Replay(name) as played:
        last_drafts = {}
        async for _ in played.steps():
            last_drafts |= {draft.id: draft for draft in played.watch.turns[-1].drafts()}
        replies = [reply for turn in played.watch.turns for reply in turn.replies() if reply.id in last_drafts]
        assert replies or name in ("empty-answer", "run-error")
        for reply in replies:
            draft = last_drafts[reply.id]
            if name == "gap":
                assert joined(draft.text) == re.sub(r"wave 3\..*wave 21\. ", MISSING, joined(reply.text))
                continue
            assert (draft.text, draft.reasoning) == (reply.text, reply.reasoning)
            assert [call.tool for call in draft.calls] == [call.tool for call in reply.calls]
            for streamed, final in zip(draft.calls, reply.calls, strict=True):
                assert streamed.args.items() <= final.args.items() or name == "bad-tool-args"


@each_recording
def test_neither_splitting_the_bytes_nor_cutting_after_every_frame_changes_what_shows(name):
    rng = random.Random(name)

    def seeded(raw):
        cuts = sorted(rng.choices(range(len(raw)), k=4))
        return [raw[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

    def bytewise(raw):
        """Where bytes can matter: at both ends of a frame, and inside every character of several bytes."""
        return re.findall(rb"(?s)[ -~]{1,500}?(?=[^ -~])(?<=[ -~]{40})|[ -~]{500}|.", raw)

    unbroken = course(name)
    assert course(name, cut=True) == unbroken
    assert course(name, split=seeded) == unbroken
    assert course(name, split=lambda raw: bytewise(raw.replace(b"\n", b"\r\n"))) == unbroken


@pytest.mark.parametrize("name", ["plain", "separators", "think-tags"])
def test_a_stream_may_arrive_one_byte_at_a_time(name):
    assert course(name, split=lambda raw: [bytes([byte]) for byte in raw]) == course(name)


@each_recording
@pytest.mark.parametrize("log", ["full", "partial", "absent"])
@simulated
async def test_restarting_after_every_change_ends_in_the_same_transcript(name, log):
    async with Replay(name) as unbroken:
        right = outline(await unbroken.play())
    async with Replay(name) as played:
        before, changes = None, 0
        async for _ in played.steps():
            if outline(played.watch.turns) != before:
                changes += 1
                if log == "partial" and changes % 3 == 0:
                    await played.stack.log.flush()
                shown = stored(played.watch.turns), drafts(played.watch.turns)
                await played.restart(log)
                assert stored(played.watch.turns) == shown[0]
                assert drafts(played.watch.turns) == shown[1] or name in ("gap", "stop")
                before = outline(played.watch.turns)
        live = played.watch.turns
        assert stored(live) == expected(name)
        assert outline(live) == right or (name == "stop" and log != "full")  # its first answer was only in the log
        assert outline(await played.stack.cold(played.thread_id)) == outline(live)


@each_recording
@simulated
async def test_a_cold_load_shows_the_rows_that_were_patched_in_live(name):
    async with Replay(name) as played:
        mirror = Mirror()
        async for _ in played.steps():
            mirror.follow(played.watch.turns)
        live = played.watch.turns
        mirror.follow(live)
        cold = await played.stack.cold(played.thread_id)
        assert mirror.window.rows == rows_of(cold)
        assert rows_of(live, opened=True) == rows_of(cold, opened=True)

        for summary in await played.stack.log.turns("default", played.thread_id, None, ()):
            assert summary == replay((await played.stack.log.events(summary.run_id))[0]).turn

        without_log = await played.stack.cold(played.thread_id, log="absent")
        assert stored(without_log) == expected(name)
        assert [turn.status for turn in without_log] == [turn.status for turn in live]


@each_recording
@simulated
async def test_hidden_text_and_host_paths_reach_neither_log_nor_rows(name):
    async with Replay(name, foreign=True) as played:
        turns = await played.play()
        kept = (await played.stack.logged_bytes()).decode() + repr(rows_of(turns, opened=True))
        assert turns[-1].prompt.text in kept
        assert not re.search(r"removed\]|system-reminder|current_uploads|/srv/deerflow|My answer", kept)
