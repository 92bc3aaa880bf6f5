import asyncio
from contextlib import asynccontextmanager

import httpx
import pytest

from chat_app.backends.errors import NotFound
from chat_app.backends.users import User
from chat_app.fold import events as ev
from chat_app.fold.messages import Action, Call, Interrupt, Reply, Result, Subtask, SubtaskStep
from chat_app.fold.turn import Turn
from chat_app.redaction import Redactor
from chat_app.redaction.disclosure import Disclosure, disclosed
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.turns import RenderOptions
from chat_app.runs.run_file import encode_run
from chat_app.storage.log import RunKey
from chat_app.threads.inspection import logged_events
from chat_app.views.player import Controls, Player
from tests.render.replay.helpers import OPENING, numbered, tool_step
from tests.support.clock import simulated, until
from tests.support.stack import Stack

WORDS = numbered([*OPENING, *(ev.MessageDelta("a", f"w{n} ") for n in range(117)), ev.RunStopped()])


def new_player(details=True, secrets=()):
    return Player(RenderOptions(FileUrls("", "t"), details), Disclosure(Redactor(secrets), details))


@asynccontextmanager
async def playing(events, more=None):
    player, frames = new_player(), []

    async def collect():
        async for frame in player.frames(events, more):
            frames.append(frame)
            player.feeds["rows"].confirm(len(frames))

    task = asyncio.create_task(collect())
    await until(lambda: frames)
    yield player, frames
    player.close()
    await task


@simulated
async def test_many_seeks_at_once_are_answered_by_one_frame():
    async with playing(WORDS) as (player, frames):
        for position in range(100, 4, -1):
            player.seek(position)
        await asyncio.sleep(10)
        assert [frame["position"] for frame in frames] == [120, 5]


@simulated
async def test_playing_keeps_the_pace_of_the_run_and_stops_at_its_end():
    async with playing(WORDS) as (player, frames):
        player.set(speed=4)
        player.play_or_pause()
        await asyncio.sleep(5.1)
        assert (frames[1]["position"], frames[-1]["position"], frames[-1]["playing"]) == (1, 21, True)
        await until(lambda: not frames[-1]["playing"])
        assert frames[-1]["position"] == 120


@simulated
async def test_a_running_run_grows_and_is_followed_only_from_its_end():
    written = 10

    async def more(after):
        return WORDS[after:written]

    async with playing(WORDS[:written], more) as (player, frames):
        written = 20
        await until(lambda: frames[-1]["position"] == 20)
        player.seek(7)
        written = 120
        await until(lambda: frames[-1]["total"] == 120)
        assert frames[-1]["position"] == 7


def test_the_event_list_is_paged_follows_the_position_and_filters():
    player = new_player()

    def listed(**controls):
        page = player.frame(Controls(**controls))["events"]
        return page.number, page.pages, [line.position for line in page.lines]

    player.frame(Controls(), WORDS)
    assert listed(position=51) == (2, 3, list(range(51, 101)))
    assert listed(position=51, page=99) == (3, 3, list(range(101, 121)))
    assert listed(group="steps") == (1, 1, [1, 2, 120])
    assert listed(text=" W116") == (1, 1, [119])
    assert listed(text="nowhere") == (1, 1, [])


def test_a_payload_is_given_only_when_asked_for_and_is_capped():
    player = new_player()
    assert "output" not in str(player.frame(Controls(), numbered([*OPENING, *tool_step("a", "ls", "output" * 9000)])))
    payload = player.frame(Controls(payload_of=6))["payload"]
    assert ("output" in payload.text, len(payload.text), payload.cut) == (True, 20480, True)


@pytest.mark.parametrize(
    ("options", "given_out"), [({}, True), ({"details": False}, False), ({"secrets": ["walnut"]}, False)]
)
def test_tool_details_leave_by_payload_filter_or_export_only_if_allowed(options, given_out):
    call, result = Call("c", "tool", {"x": ("walnut",)}), Result("tool", text="walnut")
    steps = (SubtaskStep(0, calls=(call,)), SubtaskStep(1, result=result))
    changes = [
        ev.ArgumentDelta("a", "c", "x", "walnut"),
        ev.MessageStored(Reply("a", calls=(call,), stored=True)),
        ev.Snapshot(("b",), (Reply("b", calls=(Call("d", "tool", result=result),), stored=True),)),
        ev.SubtaskUpdated("c", Subtask(steps=steps)),
        ev.CallFinished("c", result),
        ev.CallFinished("f", Result("tool", edited_args=call.args)),
        ev.CallFinished("e", Result("task", subtask=Subtask(steps=steps))),
        ev.InputRequested((Interrupt("i", actions=(Action("tool", '{"x": "walnut"}', ("approve",), "walnut"),)),)),
    ]
    player, events = new_player(**options), numbered(changes)
    assert player.frame(Controls(text="walnut"), events)["events"].matches == len(events) * given_out
    disclose = Disclosure(Redactor(options.get("secrets", ())), options.get("details", True))
    for event in events:
        frame = player.frame(Controls(payload_of=event.seq))
        assert ("walnut" in str([frame["events"], frame["payload"]])) == given_out
        assert (b"walnut" in encode_run(disclosed([event], disclose))) == given_out


def answer(request):
    """The thread `deleted` is gone, though its runs are still listed."""
    if request.url.path.endswith("/runs"):
        return httpx.Response(200, json=[])
    record = {"thread_id": "t", "metadata": {}, "service": "deer-flow-gateway"}
    return httpx.Response(404 if "deleted" in request.url.path else 200, json=record)


@simulated
async def test_events_are_read_only_through_the_callers_own_thread_and_run():
    async with Stack(httpx.MockTransport(answer)) as stack:
        ann, bob = await stack.backend(User("ann")), await stack.backend(User("bob"))
        for thread_id in ("mine", "deleted"):
            event = ev.Event(f"run-{thread_id}", 1, 1.0, ev.RunStarted())
            stack.log.append(RunKey("ann", thread_id, event.run_id), [event], Turn(event.run_id), "")
        assert len(await logged_events(stack.log, ann, "mine", "run-mine")) == 1
        for backend, thread_id, run_id in [
            (bob, "mine", "run-mine"),
            (ann, "also-mine", "run-mine"),
            (ann, "deleted", "run-deleted"),
            (ann, "mine", "run-deleted"),
        ]:
            with pytest.raises(NotFound):
                await logged_events(stack.log, backend, thread_id, run_id)
