"""The DOM of a text that streamed equals the DOM of the same text shown at once, wherever its chunks were cut.

A server sends 25 patches a second, so these go straight to the page's store, with every text in a row of its own.
"""

import json
import random
from itertools import zip_longest

from playwright.sync_api import expect

from chat_app.render.files.paths import FileUrls
from chat_app.render.markdown import MarkdownStream, render_markdown
from chat_app.render.patches import diff, reset
from chat_app.render.rows import TextRow
from tests.render.markdown.samples import DOCUMENTS, SNIPPETS
from tests.support.chat import open_chat, rows
from tests.support.conversation import new_id
from tests.support.markup import markup
from tests.support.properties import cut

TEXTS = DOCUMENTS + SNIPPETS
RESOLVE = FileUrls("", "t").resolve
FIND_STORE = """row => {
  let fiber = row[Object.keys(row).find((key) => key.startsWith("__reactFiber"))];
  while (!fiber.memoizedProps?.store?.byKey) fiber = fiber.return;
  return fiber.memoizedProps.store;
}"""
# React draws a store's change in a microtask.
APPLY = """async (store, patches) => {
  for (const ops of JSON.parse(patches)) if (ops.length) await store.apply([store.seq + 1, ...ops]);
}"""


def as_rows(name, blocks_of_each):
    return [TextRow(f"{name}{n}:0", "text", "answer", tuple(each), False) for n, each in enumerate(blocks_of_each)]


def places(text, seed):
    """Seed 0 cuts after each of the first characters, where a block has not yet shown what it is."""
    rng = random.Random(seed)
    return rng.choices(range(len(text)), k=8 * seed**2) if seed else range(min(len(text), 90))


def patches(seed):
    streams, before = [MarkdownStream(RESOLVE) for _ in TEXTS], as_rows("live", [()] * len(TEXTS))
    for chunks in [*zip_longest(*(cut(text, places(text, seed)) for text in TEXTS), fillvalue=""), None]:
        for stream, chunk in zip_longest(streams, chunks or ()):
            stream.finish() if chunk is None else stream.feed(chunk)
        now = as_rows("live", [stream.blocks for stream in streams])
        yield diff(before, now)
        before = now


def test_the_dom_after_streaming_equals_the_dom_of_a_cold_load(page, server, gateway):
    open_chat(page, server.url, gateway.new_thread(turns=1))
    store = rows(page, "answer").evaluate_handle(FIND_STORE)
    page.add_style_tag(content=".row { height: 2px } .md { display: none }")  # so that every row is mounted

    def shown(start, *later):
        store.evaluate(APPLY, json.dumps([[reset(new_id(), start)]]))
        expect(page.locator(f"[data-key^='{start[0].key[:4]}']")).to_have_count(len(TEXTS))
        store.evaluate(APPLY, json.dumps(later))
        return markup(page)

    cold = shown(as_rows("cold", [render_markdown(text, RESOLVE) for text in TEXTS]))
    assert all(cold)
    for seed in range(4):
        live = shown(as_rows("live", [()] * len(TEXTS)), *patches(seed))
        for text, watched, loaded in zip(TEXTS, live, cold, strict=True):
            assert watched == loaded, (seed, text)
