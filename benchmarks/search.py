"""Search time at 100,000 messages, on SQLite and PostgreSQL: `python -m benchmarks search`.

It times all that a search does on our side: both index queries, ranking and snippets.
"""

import itertools
import random
import statistics
import string
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from chat_app.fold.messages import Prompt, Reply
from chat_app.fold.text import paged
from chat_app.fold.turn import Turn
from chat_app.render.words import Query
from chat_app.search.indexing import index_thread
from chat_app.search.queries import look_up
from chat_app.storage.database import Database
from tests.support.postgres import Postgres

THREADS, TURNS = 1000, 50
REPEATS = 9
LIMIT_MS = 100
USER = "reader"
# What is typed, by whom, and whether it must find something.
CASES = {
    "a word in nearly every message": ("harbour", USER, True),
    "its first two letters": ("ha", USER, True),
    "its first four letters": ("harb", USER, True),
    "a word in all but the newest messages": ("ancient", USER, True),
    "two common words that never meet": ("east west", USER, False),
    "a rare word": ("puffin", USER, True),
    "no such word": ("zzzzzzzzzzzz", USER, False),
    "one Chinese character": ("海", USER, True),
    "a two-character Chinese word": ("海港", USER, True),
    "punctuation that is nowhere": ("harbour++", USER, True),
    "another user's common word": ("harbour", "stranger", False),
}


def threads() -> Iterator[list[Turn]]:
    """Questions of 15 words and answers of 100, by Zipf's law. Every fifth turn is in Chinese."""
    chance = random.Random(1)
    english = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(30_000)]
    chinese = ["海港", *("".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(2)) for _ in english[1:])]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(english) + 1)))

    def text(words: int, thread: int, turn: int) -> str:
        joint, vocabulary = (" ", english) if turn % 5 else ("", chinese)
        planted = {
            "harbour": chance.random() < 0.98,
            "ancient": thread < THREADS * 0.95,
            "puffin": chance.random() < 0.0002,
            "east": turn % 2,
            "west": not turn % 2,
        }
        body = joint.join(chance.choices(vocabulary, cum_weights=weights, k=words))
        return " ".join([body, *(word for word, is_there in planted.items() if is_there)])

    def turn(thread: int, number: int) -> Turn:
        pair = [Prompt(f"q{number}", text(15, thread, number)), Reply(f"a{number}", paged(text(100, thread, number)))]
        messages = {each.id: each for each in pair}
        return Turn(f"r{number}", "succeeded", tuple(messages), messages, started_at=1 + thread * TURNS + number)

    return ([turn(thread, number) for number in range(TURNS)] for thread in range(THREADS))


def search_ms(database: Database, typed: str, user: str, finds: bool) -> float:
    began = time.perf_counter()
    query = Query(typed)
    found = database.run_blocking(lambda connection: look_up(connection, user, query))
    snippets = [query.snippet(hit.text) for hit in found.threads + found.messages]
    if bool(snippets) != finds:
        raise AssertionError(f"{typed!r} found {len(snippets)} results")
    return (time.perf_counter() - began) * 1000


def measure(name: str, database: Database) -> float:
    """Returns the slowest case's median."""
    began = time.perf_counter()
    for number, turns in enumerate(threads()):
        index_thread(database, USER, f"t{number}", f"Thread {number}", turns)
    print(f"{name}: {2 * THREADS * TURNS:,} messages made and indexed in {time.perf_counter() - began:.0f} s")
    medians = []
    for case, arguments in CASES.items():
        times = [search_ms(database, *arguments) for _ in range(REPEATS)]
        medians.append(statistics.median(times))
        print(f"  {case:<40} median {medians[-1]:6.1f} ms   worst {max(times):6.1f} ms", flush=True)
    database.engine.dispose()
    return max(medians)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Postgres() as cluster:
        urls = {"SQLite": None, "PostgreSQL": cluster.new_database()}
        slowest = max(measure(name, Database(url, Path(folder))) for name, url in urls.items())
    print(f"Slowest median: {slowest:.1f} ms (limit {LIMIT_MS} ms)")
