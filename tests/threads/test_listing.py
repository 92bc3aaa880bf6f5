import asyncio
import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from chat_app.backends.base import ThreadSummary
from chat_app.fold.turn import Turn
from chat_app.render.patches import diff
from chat_app.render.threads import ThreadRow, thread_rows
from chat_app.runs.claims import Claims
from chat_app.runs.follower import FollowerContext
from chat_app.runs.hub import Hub
from chat_app.storage.log import RunKey, RunLog
from chat_app.storage.marks import mark_run, marks_of, unmark
from chat_app.storage.schema import runs
from chat_app.threads.listing import PAGE, Listing, Listings
from chat_app.views.sidebar import SidebarView
from tests.support.stack import scratch_database


class Threads:
    """A backend's list, in its order."""

    def __init__(self, count):
        self.all, self.clock, self.asked = {}, 0, []
        for _ in range(count):
            self.add()

    def add(self):
        self.clock += 1
        self.all[f"t{self.clock}"] = ThreadSummary(f"t{self.clock}", "", self.clock, pinned=False, running=False)

    def touch(self, key):
        self.clock += 1
        self.all[key] = replace(self.all[key], updated_at=self.clock)

    def ordered(self):
        return sorted(self.all.values(), key=lambda each: (each.pinned, each.updated_at), reverse=True)

    @property
    def threads(self):
        return self

    async def summaries(self, limit, offset):
        self.asked.append(limit)
        page = self.ordered()[offset : offset + limit]
        await asyncio.sleep(0)
        return page


@pytest.fixture
def listing():
    return Listing(Hub(FollowerContext(RunLog(scratch_database()), Claims(scratch_database()))), "lister")


def rows(listing):
    return thread_rows(listing.entries(), listing.has_more, now=0, utc_offset=0)


def shown(listing):
    return [row.key for row in rows(listing) if row.kind == "thread"]


async def scroll_to_end(listing, backend):
    while listing.has_more:
        await listing.load_more(backend)


async def test_a_change_among_thousands_reads_one_page_and_sends_one_row(listing):
    backend = Threads(3000)
    await listing.refresh(backend)
    await scroll_to_end(listing, backend)
    assert shown(listing) == [each.id for each in backend.ordered()]

    before, backend.asked = rows(listing), []
    backend.touch("t7")
    await listing.refresh(backend)
    assert backend.asked == [PAGE]
    inserted, deleted = diff(before, rows(listing))
    assert ([row["key"] for row in inserted[2]], deleted[0], deleted[2]) == (["t7"], "d", 1)


@pytest.mark.parametrize("seed", range(20))
async def test_no_thread_is_skipped_whatever_happens_elsewhere(listing, seed):
    rng = random.Random(seed)
    backend, deleted = Threads(rng.choice([0, 49, 50, 51, 140, 600])), set()
    for _ in range(8):
        await listing.refresh(backend)
        if listing.has_more and rng.random() < 0.6:
            await listing.load_more(backend)
        kept = [key for key in shown(listing) if key not in deleted]
        assert kept == [each.id for each in backend.ordered()][: len(kept)]
        change, count = rng.choice(["add", "touch", "pin", "delete"]), rng.choice([1, 15, 70])
        for key in rng.sample(sorted(backend.all), min(count, len(backend.all))) or [""]:
            if change == "add" or not key:
                backend.add()
            elif change == "touch":
                backend.touch(key)
            elif change == "pin":
                backend.all[key] = replace(backend.all[key], pinned=True)
            else:
                deleted.add(backend.all.pop(key).id)
    await listing.refresh(backend)
    await scroll_to_end(listing, backend)
    assert [key for key in shown(listing) if key not in deleted] == [each.id for each in backend.ordered()]


async def test_fifty_tabs_share_one_read():
    hub, backend = Hub(FollowerContext(RunLog(scratch_database()), Claims(scratch_database()))), Threads(3)
    listings = Listings(hub)
    viewers = [SidebarView(hub, listings.of("many tabs")) for _ in range(50)]

    async def first_patch(view):
        with view.attached():
            duty = asyncio.create_task(view.listing.keep_current(lambda: asyncio.sleep(0, backend)))
            patch = await anext(view.patches(0))
            duty.cancel()
            return [row["key"] for row in patch[1][2] if row["kind"] == "thread"]

    assert await asyncio.gather(*map(first_patch, viewers)) == [["t3", "t2", "t1"]] * 50
    assert backend.asked == [PAGE]


async def test_a_read_that_began_before_a_delete_does_not_bring_the_thread_back(listing):
    backend = Threads(3)
    await listing.refresh(backend)
    reading = asyncio.create_task(listing.refresh(backend))
    await asyncio.sleep(0)
    listing.remove("t2")
    await reading
    assert shown(listing) == ["t3", "t1"]


@pytest.mark.parametrize(
    ("hours", "expected"),
    [
        (0, ["Pinned", "ancient", "Today", "night", "Yesterday", "evening", "Previous 7 days", "week", "Older", "old"]),
        (8, ["Pinned", "ancient", "Today", "night", "evening", "Previous 7 days", "week", "Older", "old"]),
        (-5, ["Pinned", "ancient", "Yesterday", "night", "evening"]),
    ],
)
def test_days_begin_at_the_readers_midnight(hours, expected):
    def at(month, day, hour):
        return datetime(2026, month, day, hour, tzinfo=UTC).timestamp()

    times = {"night": at(3, 10, 1), "evening": at(3, 9, 20), "week": at(3, 5, 9), "old": at(1, 1, 0)}
    threads = [(time, ThreadRow(name, name)) for name, time in times.items()]
    threads.insert(0, (0, ThreadRow("ancient", "ancient", pinned=True)))
    titles = [row.title for row in thread_rows(threads, False, at(3, 10, 9), hours * 3600)]
    assert titles[: len(expected)] == expected


async def test_a_mark_is_its_users_own_and_lasts_until_seen_or_replaced():
    database = scratch_database()

    async def settle(run_id, status):
        def write(connection):
            key = RunKey("ann", "marked", run_id)
            connection.execute(runs.insert(), {**vars(key), "started_at": 1, "prompt_id": "", "follows": ""})
            mark_run(connection, key, Turn(run_id, status))

        await database.run(write)
        return await marks_of(database, "ann")

    assert await settle("m1", "succeeded") == {"marked": "succeeded"}
    assert await marks_of(database, "bob") == {}
    assert await settle("m2", "waiting") == {"marked": "waiting"}
    await unmark(database, "ann", "marked", "succeeded")  # a late word about the run before
    assert await marks_of(database, "ann") == {"marked": "waiting"}
    assert await settle("m3", "stopped") == {}
    assert await settle("m4", "failed") == {"marked": "failed"}
    await RunLog(database).delete_before(2)
    assert await marks_of(database, "ann") == {}
