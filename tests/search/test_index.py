"""The index alone, on both databases."""

import time

import pytest
import sqlalchemy as sa

from chat_app.fold.messages import Call, Prompt, Reply, Result, ThreadValues
from chat_app.fold.text import paged
from chat_app.fold.turn import Turn
from chat_app.render.words import Query
from chat_app.search import indexing
from chat_app.search.queries import look_up
from chat_app.storage import search_index
from chat_app.storage.database import Database
from chat_app.storage.log import RunKey


@pytest.fixture
def database(database_url, tmp_path):
    database = Database(database_url, tmp_path)
    yield database
    database.engine.dispose()


def turn(name, question, answer="", reply=None, **fields):
    messages = [Prompt(f"{name}-q", question), Reply(f"{name}-a", paged(answer), **(reply or {}))]
    fields = {"started_at": time.time(), **fields}
    return Turn(name, "succeeded", tuple(each.id for each in messages), {each.id: each for each in messages}, **fields)


def settle(database, turn, user="ada", thread="t1"):
    database.run_blocking(lambda db: indexing.index_run(db, RunKey(user, thread, turn.run_id), turn))


def found(database, typed, user="ada"):
    result = database.run_blocking(lambda db: look_up(db, user, Query(typed)))
    return [hit.message_id or hit.text for hit in result.threads + result.messages]


def test_english_and_chinese_are_found_in_titles_questions_and_answers(database):
    title = ThreadValues("Harbour plans")
    settle(database, turn("a", "When is the ferry?", "Three **fer**ries leave the Café daily.", values=title))
    settle(database, turn("b", "如何做数据库迁移？", "先备份，再用Alembic升级。猫也行"))
    expected = {
        "harb": ["Harbour plans"],
        "FERRY": ["a-q"],
        "ferr": ["a-a", "a-q"],
        "daily ferries": ["a-a"],
        "ferr daily": [],  # only the last word may be unfinished
        "erry": [],
        "cafe": ["a-a"],
        "cafe\u0301": ["a-a"],
        "迁移": ["b-q"],
        "数据库迁移": ["b-q"],
        "猫": ["b-a"],
        "据迁": [],
        "备份 ａｌｅｍ": ["b-a"],
        "用alembic升级": ["b-a"],
        " ": [],
    }
    assert {typed: found(database, typed) for typed in expected} == expected


def test_punctuation_is_text(database):
    settle(database, turn("a", "Is C++ or C# faster? 🚀", "Call user_id -> it's 50% NOT slow"))
    settle(database, turn("b", "Plain C, user id", "cats"))
    expected = {
        "c++": ["a-q"],
        "user_id": ["a-a"],
        "->": ["a-a"],
        "🚀": ["a-q"],
        "50%": ["a-a"],
        "it's": ["a-a"],
        "NOT slow": ["a-a"],
        '"cats': ["b-a"],
        "cats OR slow": [],
        "(cats):*": ["b-a"],
        "cats\0\ud800": ["b-a"],
        **{typed: [] for typed in ["*", "\\", '"', "!&|", "¶", "§", "NEAR(a b)", "terms:cats", "x " * 5000]},
    }
    assert {typed: found(database, typed) for typed in expected} == expected


def test_a_quoted_phrase_comes_before_newer_scattered_words(database):
    settle(database, turn("old", "the night ferry", started_at=1))
    settle(database, turn("newest", "a ferry at night", started_at=3))
    settle(database, turn("new", "night and day, ferry", started_at=2))
    assert found(database, "night ferry") == ["old-q", "newest-q", "new-q"]


def test_rare_and_common_words_are_found_beyond_the_newest_texts(database, monkeypatch):
    monkeypatch.setattr(search_index, "CANDIDATES", 3)
    older = [turn("rare", "harpoon", started_at=1)]
    newer = [turn(f"n{number}", "harbour", "hare", started_at=2 + number) for number in range(1001)]
    indexing.index_thread(database, "ada", "t1", "", older + newer)
    assert 2 * len(newer) > search_index.RECENT_TEXTS
    assert found(database, "harpo") == ["rare-q"]
    assert found(database, "harbo") == ["n1000-q", "n999-q", "n998-q"]


def test_nul_and_huge_texts_are_indexed(database):
    distinct = " ".join(f"w{number}" for number in range(130_000))
    settle(database, turn("a", f"before\0after {'x' * 50_000}", f"{distinct} finale {distinct}"))
    assert found(database, "after") == found(database, "x" * 100) == ["a-q"]
    assert found(database, "finale") == found(database, "w12") == ["a-a"]


def test_reasoning_tools_replaced_turns_and_other_users_are_not_found(database):
    unseen = {"reasoning": ("secretly",), "calls": (Call("c", "bash", {"a": ("secretly",)}, Result(text="secretly")),)}
    settle(database, turn("a", "ferry one", "ferry first"))
    settle(database, turn("b", "ferry two", "done", unseen, replaces=("a",)))
    settle(database, turn("c", "ferry three"), user="bo", thread="t2")
    assert (found(database, "ferry"), found(database, "ferry", "bo")) == (["b-q"], ["c-q"])
    assert found(database, "secretly") == []


def test_a_failing_index_leaves_the_rest_of_the_transaction_whole(database):
    database.run_blocking(lambda db: db.execute(sa.text("DROP TABLE search_terms")))

    def write(connection):
        search_index.claim(connection, "ada", "before")
        indexing.index_run(connection, RunKey("ada", "t1", "a"), turn("a", "ferry"))
        search_index.claim(connection, "ada", "after")

    database.run_blocking(write)
    assert database.run_blocking(lambda db: indexing.indexed_versions(db, "ada")).keys() == {"before", "after"}


def test_forgetting_removes_text_and_terms(database):
    settle(database, turn("old", "ferry", started_at=10))
    settle(database, turn("new", "ferry", started_at=30))
    settle(database, turn("other", "ferry", started_at=40), thread="t2")
    database.run_blocking(lambda db: search_index.forget_before(db, 20))
    database.run_blocking(lambda db: search_index.forget_thread(db, "t2", "ada"))
    assert found(database, "ferry") == ["new-q"]
    for table in ("search_texts", "search_terms"):
        assert database.run_blocking(lambda db, table=table: db.scalar(sa.text(f"SELECT count(*) FROM {table}"))) == 1


def test_a_snippet_surrounds_the_match_and_marks_it_as_written():
    pieces = Query("cafe 迁移").snippet(f"{'word ' * 100}decafe Café 的迁移 {'more ' * 100}")
    assert [piece.text for piece in pieces if piece.marked] == ["Café", "迁移"]
    text = "".join(piece.text for piece in pieces)
    assert text.startswith("…word") and text.endswith("…") and len(text) < 200
