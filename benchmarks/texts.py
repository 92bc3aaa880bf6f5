"""Generated Markdown of each shape, and threads made of it."""

import random
from collections.abc import Callable

from tests.support.conversation import Thread, call, message, new_id, result
from tests.support.gateway import Gateway

WORDS = ["orchard", "granite", "meadow", "signal", "timber", "valley", "copper", "bridge", "harvest", "山谷", "信号"]


def sentence(rng: random.Random) -> str:
    words = rng.choices(WORDS, k=rng.randint(7, 18))
    words[3] = rng.choice(["**{}**", "`{}`", "[{}](https://example.com)", "{}", "{}"]).format(words[3])
    return " ".join(words).capitalize() + ". "


def code_line(rng: random.Random) -> str:
    return 'const {} = await {}("{}", {});\n'.format(*rng.choices(WORDS[:9], k=3), rng.randint(0, 9999))


def table_row(rng: random.Random) -> str:
    return "| {} | {} | {} |\n".format(*rng.choices(WORDS, k=2), rng.randint(0, 9999))


def item(rng: random.Random) -> str:
    return f"- {sentence(rng)}\n"


TABLE_HEAD = "| place | crop | yield |\n|---|---|--:|\n"


def block(rng: random.Random) -> str:
    head, part, foot = rng.choice(
        [("", sentence, "\n")] * 3 + [("", item, ""), ("```js\n", code_line, "```\n"), (TABLE_HEAD, table_row, "")]
    )
    return head + "".join(part(rng) for _ in range(rng.randint(3, 7))) + foot + "\n"


SHAPES: dict[str, tuple[str, Callable[[random.Random], str]]] = {
    "prose": ("", block),
    "one table": (TABLE_HEAD, table_row),
    "one list": ("", item),
    "one code fence": ("```js\n", code_line),
    "one paragraph": ("", sentence),
}


def text(shape: str, size: int, seed: int = 7) -> str:
    """Whole parts of the shape, to at least `size` characters."""
    head, part = SHAPES[shape]
    rng, parts, length = random.Random(seed), [head], 0
    while length < size:
        parts.append(part(rng))
        length += len(parts[-1])
    return "".join(parts)


def filled_thread(gateway: Gateway, messages: int) -> Thread:
    """Four messages a turn. The last answer ends in `thread-end`."""
    thread = gateway.new_thread(f"{messages} messages")
    for turn in range(messages // 4):
        run_id, read = new_id(), call("read_file", description=f"Read note {turn}", path=f"/mnt/notes/{turn}.md")
        ending = f"thread-end {messages}" if turn == messages // 4 - 1 else ""
        for each in (
            message("human", f"Question {turn}"),
            message("ai", "", tool_calls=[read]),
            result(read, text("prose", 1500, turn)),
            message("ai", text("prose", 1000, -turn) + ending),
        ):
            thread.store(each, run_id)
    return thread
