"""Every event handler and every route, tried signed out and as a second user."""

import asyncio
import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from starlette.responses import PlainTextResponse
from websockets.exceptions import InvalidStatus

from chat_app.auth.sign_in import SIGNED_OUT, SignIn
from chat_app.backends.connection import Connection
from chat_app.backends.http.client import new_client
from chat_app.settings import Settings
from chat_app.state import access
from chat_app.state.outbox import Outbox
from chat_app.web.access import CheckedRoute
from tests.access import surface
from tests.support.conversation import new_id
from tests.support.servers import wait_until
from tests.support.tab import Tab, name_of

SECRET = "classified"
FILE = "/mnt/user-data/outputs/ferry.md"
QUIET_SECONDS = 0.5
PUBLIC = {
    "/healthz",
    "/readyz",
    "/pages/{token}/{path:path}",  # a sandboxed page sends no cookie, so a secret token admits it
    "/auth/sign-in",
    "/auth/register",
    "/auth/password",
    "/auth/sign-out",
    "/auth/status",
    "/auth/sso",
    "/auth/sso/{provider}",
    "/auth/callback",
    "/api/v1/auth/callback/{provider}",
}


def start_run(site, tab, thread_id, text):
    message = {"id": new_id(), "thread": thread_id, "text": text, "is_first": thread_id not in site.gateway.threads}
    tab.call(name_of(Outbox, "deliver"), item=message)
    return wait_until(lambda: [run for run in runs_in(site, thread_id) if run.text == text], "the run")[0].echo()


def runs_in(site, thread_id):
    thread = site.gateway.threads.get(thread_id)
    return list(thread.runs.values()) if thread else []


def until_quiet(read):
    """Handlers do not say when they are done. Stopping early could only hide a fault, never invent one."""
    last, deadline = None, time.monotonic() + 5
    while (now := read()) != last and time.monotonic() < deadline:
        last = now
        time.sleep(QUIET_SECONDS)


class Work:
    """The first user's: a finished run and a live one, both in the run log, and a file. Their tab is closed."""

    def __init__(self, site):
        self.site, self.headers, thread_id = site, site.headers_of("first"), new_id()
        for method in ("GET", "PUT", "POST", "DELETE"):
            reply = PlainTextResponse(f"ferry {SECRET}")
            site.gateway.on(
                method, f"^/api/threads/{thread_id}/(artifacts|uploads)", lambda _, reply=reply: asyncio.sleep(0, reply)
            )
        with Tab(site.server, self.headers) as tab:
            done = start_run(site, tab, thread_id, f"ferry question {SECRET}")
        done.thread.state |= {"title": f"ferry title {SECRET}", "artifacts": [FILE]}
        done.say(f"ferry answer {SECRET}")
        done.finish()
        with Tab(site.server, self.headers, f"/chat/{thread_id}") as tab:
            tab.wait_for("ferry answer")
            wait_until(lambda: "succeeded" in tab.heard, "the first run to settle")
            live = start_run(site, tab, thread_id, f"ferry again {SECRET}")
            live.chunk("partial", f"ferry partial {SECRET}")
            tab.wait_for("ferry partial")
        self.thread, self.token = done.thread, tab.token
        self._mentions = [thread_id, done.id, live.id]
        self.ids = {
            "thread": [thread_id],
            "run": [done.id, live.id],
            "message": [done.prompt["id"]],
            "path": [FILE],
            "query": ["ferry"],
        }
        wait_until(
            lambda: any(live.id in row and "ferry partial" in row for row in self._rows()), "the log to be written"
        )
        site.gateway.requests.clear()

    def traces(self, apart_from="nobody"):
        """All that the backend and the database hold of it, but for another user's notes to themselves."""
        thread, ids = self.thread, self._mentions
        own_path = f"/api/threads/{thread.id}"
        writes = [each for each in self.site.gateway.requests if each[0] != "GET" and each[1].startswith(own_path)]
        rows = {row for row in self._rows() if any(each in row for each in ids) and apart_from not in row}
        runs = [(run.status, run.cancels) for run in thread.runs.values()]
        return rows | {
            str(each) for each in (thread.id in self.site.gateway.threads, thread.state, thread.metadata, runs, writes)
        }

    def _rows(self):
        with closing(sqlite3.connect(self.site.server.data_dir / "threadfold.db")) as database:
            # The server fills `listed_threads` by itself, at a time of its own.
            query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'listed_threads'"
            tables = database.execute(query).fetchall()
            return [str(row) for (table,) in tables for row in database.execute(f'SELECT * FROM "{table}"')]


def try_handlers(work, tab):
    for state, name, function in surface.handlers():
        for arguments in surface.calls_of(function, work.ids):
            tab.call(name_of(state, name), **arguments)
        # A pong comes once the server has taken all of these, which keeps the test under the socket's rate limit.
        pongs = tab.heard.count('"pong"')
        tab.socket.send('42/_event,["ping"]')
        wait_until(lambda pongs=pongs: tab.heard.count('"pong"') > pongs, "a pong")
    until_quiet(lambda: len(tab.frames))
    assert not tab.closed.is_set()
    return tab.heard


def try_routes(work, headers):
    query = {"path": FILE, "name": "ferry.md", "new": "", "thread": work.thread.id, "q": "ferry"}
    for method, route in surface.routes():
        if route.path != "/auth/sign-out":
            for path in surface.paths_of(route, work.ids):
                yield route, work.site.request(method, path, headers, params=query, content=b"{}" * (method != "GET"))


def test_signed_out_there_is_no_socket_no_page_and_no_route(site):
    work = Work(site)
    before = work.traces()
    with pytest.raises(InvalidStatus, match="403"):
        Tab(site.server, token=work.token)
    page = site.request("GET", f"/chat/{work.thread.id}")
    assert page.headers["location"] == f"/auth/sign-in?next=%2Fchat%2F{work.thread.id}"
    for route, response in try_routes(work, {}):
        assert SECRET not in response.text, route.path
        assert route.path in PUBLIC or (response.status_code, response.text) == (401, SIGNED_OUT), route.path
    assert work.traces() == before


def test_a_second_user_reads_nothing_and_changes_nothing_even_with_the_first_ones_token(site):
    work, second = Work(site), site.headers_of("second")
    second_id = site.gateway.add("second").id if site.has_accounts else "proxy:second"
    before = work.traces(apart_from=second_id)
    with Tab(site.server, second, token=work.token) as tab:
        own = start_run(site, tab, new_id(), "My own question")
        own.say("My own answer")
        own.finish()
        assert SECRET not in tab.heard

    for thread, loaded in ((work.thread, '"missing"'), (own.thread, "My own answer")):
        with Tab(site.server, second, f"/chat/{thread.id}") as tab:
            assert SECRET not in try_handlers(work, tab.wait_for(loaded))
    # From a thread of their own, a path might climb over to the other's.
    work.ids["thread"].append(own.thread.id)
    work.ids["path"].append(f"%2E%2E/%2E%2E/{work.thread.id}/artifacts{FILE}")
    for route, response in try_routes(work, second):
        assert SECRET not in response.text, route.path
    assert sorted(work.traces(apart_from=second_id) ^ before) == []


def test_the_same_calls_by_the_owner_do_read_and_change(behind_proxy):
    work = Work(behind_proxy)
    before = work.traces()
    with Tab(behind_proxy.server, work.headers, f"/chat/{work.thread.id}") as tab:
        assert SECRET in try_handlers(work, tab.wait_for('"ready"'))
    wait_until(lambda: work.traces() != before, "a change")


def test_a_route_is_either_checked_or_listed_as_public():
    assert {route.path for _, route in surface.routes() if not isinstance(route, CheckedRoute)} <= PUBLIC


async def test_every_handler_of_ours_refuses_before_it_does_anything_when_there_is_no_login(monkeypatch):
    sign_in = SignIn(Settings(), Connection(new_client(""), None), None)
    sign_in.method = "accounts"
    notices = []
    monkeypatch.setattr(access, "get_services", lambda: SimpleNamespace(sign_in=sign_in))
    monkeypatch.setattr(access, "notify", lambda _, text: asyncio.sleep(0, notices.append(text)))
    # Anything else that a handler does with this state raises.
    state = SimpleNamespace(router=SimpleNamespace(headers=SimpleNamespace(cookie="the key of an ended login")))
    ids = {"thread": [new_id()], "message": [new_id()]}

    ours = [(name, function) for _, name, function in surface.handlers() if not surface.is_built_in(name, function)]
    assert "deliver" in dict(ours)
    for name, function in ours:
        for arguments in surface.calls_of(function, ids):
            notices.clear()
            assert await function(state, **arguments) is None
            assert notices == [SIGNED_OUT], f"{name} must be made with `access.handler`"
        notices.clear()
        assert (await function(state, unheard_of=1), notices) == (None, [])
