import asyncio
from contextlib import aclosing
from types import SimpleNamespace

import httpx
import pytest

from chat_app.backends.deerflow.gateway import Gateway
from chat_app.backends.http.client import Http, new_client
from chat_app.backends.users import ANYONE
from chat_app.fold.messages import ThreadValues
from chat_app.redaction import Redactor
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.turns import RenderOptions
from chat_app.views import feed
from chat_app.views.panel import preview
from chat_app.views.panel.choice import Choice
from chat_app.views.panel.view import PanelView
from tests.render.files.test_writes import edit, turn_of, write


def backend_reply(request):
    if "/artifacts/" in request.url.path:
        return httpx.Response(200, text="Stored text")
    return httpx.Response(200, json={"models": []})


def view_of(turn, show_details=True):
    """A panel that is open on /a.md, over a thread that changes without pause."""

    async def connect():
        return Gateway().backend(
            Http(new_client("http://b", transport=httpx.MockTransport(backend_reply)), ANYONE, Redactor())
        )

    async def changes():
        while True:
            yield await asyncio.sleep(0)

    watch = SimpleNamespace(thread_id="t", turns=[turn], values=ThreadValues(), refreshes=0, loaded=False)
    vars(watch).update(connect=connect, changes=changes, notify=lambda: None)
    return PanelView(watch, RenderOptions(FileUrls("", "t"), show_details), Choice(open=True, path="/a.md"))


async def next_patch(frames):
    async with asyncio.timeout(15):
        while not (patch := await anext(frames)):
            pass
    return str(patch)


async def test_without_tool_details_no_argument_is_shown():
    view = view_of(turn_of(write("Argument"), edit("Argument", "Edited", None)), show_details=False)
    async with aclosing(view.frames()) as frames:
        assert "Stored text" in await next_patch(frames)
        assert view.preview.shown.modes == ("preview", "source")


@pytest.mark.parametrize(("status", "shown"), [("waiting", "Proposed"), ("stopped", "Stored text")])
async def test_an_unanswered_write_stays_in_view_only_while_it_awaits_approval(status, shown):
    async with aclosing(view_of(turn_of(write("Proposed", None), status=status)).frames()) as frames:
        assert shown in await next_patch(frames)


@pytest.mark.parametrize(
    ("old", "new", "line", "note"),
    [
        ("token: Zq7", "token: Zq8", " token: [redacted]", preview.ONLY_MASKED),
        ("a: 1\ntoken: Zq7", "a: 2\ntoken: Zq8", "+a: 2", preview.PARTLY_MASKED),
        ("a: 1", "a: 1", " a: 1", preview.NO_DIFFERENCE),
        ("a: 1", "a: 1\n", "+a: 1", ""),
        ("Cookie: oatmeal, 24 pieces", "Cookie: oatmeal, 36 pieces", "+Cookie: oatmeal, 36 pieces", ""),
    ],
)
async def test_a_diff_is_never_empty_and_says_when_masks_hide_a_change(old, new, line, note):
    view = view_of(turn_of(edit(*map(Redactor().text, (old, new))), status="succeeded"))
    view.pick("/a.md", "c:m:0:0")
    async with aclosing(view.frames()) as frames:
        assert f">{line}\\n<" in await next_patch(frames)
        assert view.preview.shown.note == note


async def test_a_slow_tab_gets_one_patch_for_all_that_it_missed(monkeypatch):
    monkeypatch.setattr(feed, "MAX_UNCONFIRMED", 1)
    view = view_of(turn_of(write("One", None), status="waiting"))
    async with aclosing(view.frames()) as frames:
        await next_patch(frames)
        held = asyncio.create_task(next_patch(frames))
        for text in ("One two", "One two three"):
            view.thread_model.turns = [turn_of(write(text, None), status="waiting")]
            await asyncio.sleep(0)
        assert not held.done()
        view.feed.confirm(1)
        assert "three" in await held
