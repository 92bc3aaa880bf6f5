import pytest

from chat_app.backends.base import Decisions
from chat_app.fold.decisions import Decision
from chat_app.fold.subtasks import card_of
from chat_app.fold.text import joined
from tests.support.clock import simulated
from tests.support.recordings import LANGGRAPH, Replay, recorded
from tests.support.stack import outline, words

RESUMABLE = [name for name in LANGGRAPH if name != "lg-rejoin-not-resumable"]
ENDINGS = {"lg-error": ["failed"], "lg-stop": ["stopped"], "lg-interrupt": ["waiting", "succeeded"]}


async def played(name, between=None, **options):
    """What shows after each frame and at the end, and what a cold load shows. An approval is approved."""
    async with Replay(name, **options) as replay:
        seen = []
        for run in replay.runs:
            request = None
            if "command" in run.body:
                backend, waiting = await replay.stack.backend(), replay.watch.turns[-1]
                request = await backend.runner.prepare(
                    replay.thread_id, Decisions("resume", waiting, [Decision("approve")])
                )
            await replay.begin(run, request)
            for _ in run.frames:
                await replay.release()
                if between:
                    await between(replay)
                seen.append(words(replay.watch.turns))
            await replay.end()
        return seen, replay.watch.turns, await replay.stack.cold(replay.thread_id)


@pytest.mark.parametrize("name", LANGGRAPH)
@simulated
async def test_a_run_ends_as_its_status_says_with_the_stored_words(name):
    _, live, cold = await played(name)
    assert [turn.status for turn in live] == ENDINGS.get(name, ["succeeded"])
    stored = [each["content"] for each in recorded(name, "state")["values"]["messages"] if each["type"] == "ai"]
    assert [joined(reply.text) for turn in live for reply in turn.replies() if reply.stored] == stored
    assert outline(cold) == outline(live)


@pytest.mark.parametrize("name", LANGGRAPH)
@simulated
async def test_a_cut_after_every_frame_changes_nothing(name):
    seen, live, _ = await played(name)
    seen_cut, live_cut, cold_cut = await played(name, cut=True)
    assert seen_cut == seen
    assert outline(live_cut) == outline(cold_cut) == outline(live)


@pytest.mark.parametrize("name", LANGGRAPH)
@simulated
async def test_a_restart_after_every_frame_ends_with_the_same_words(name):
    seen, live, _ = await played(name)
    seen_restarted, restarted, cold = await played(name, between=Replay.restart)
    assert words(restarted) == words(live)
    assert outline(cold) == outline(restarted)
    assert seen_restarted == seen or name not in RESUMABLE


@pytest.mark.parametrize("name", RESUMABLE)
@simulated
async def test_frames_that_share_an_id_all_arrive(name):
    seen, live, _ = await played(name)
    final = words(live)
    for shown in seen:
        assert all(whole_text.startswith(part) for part, whole_text in zip(shown, final, strict=False))


@simulated
async def test_a_subagent_fills_its_card_and_stays_out_of_the_transcript():
    _, [turn], _ = await played("lg-subagent")
    caller, answer = turn.replies()
    card = card_of(turn, caller, caller.calls[0])
    assert (card.status, card.model) == ("succeeded", "mock-1")
    assert [(step.index, [call.tool for call in step.calls], bool(step.result)) for step in card.steps] == [
        (1, ["ls"], False),
        (2, [], True),
    ]
    assert card.outcome and card.outcome != joined(answer.text)


@simulated
async def test_a_process_that_takes_over_goes_on_counting_a_subagents_steps():
    async def restart_after_a_step(replay):
        if replay.run.frames[replay.sent - 1].event.startswith("updates|"):
            await replay.restart()

    _, live, _ = await played("lg-subagent")
    _, restarted, _ = await played("lg-subagent", between=restart_after_a_step)
    assert outline(restarted) == outline(live)


@simulated
async def test_a_resume_by_another_client_finishes_the_call():
    async with Replay("lg-interrupt") as replay:
        asked, resumed = await replay.play()
    assert asked.last_reply.calls[0].result.text == "Rang 2 times."
    assert resumed.prompt.answers and not resumed.orphans
