"""Providers' citations, as they are sent and as langchain-core translates them."""

import functools
import operator

import pytest
from langchain_core.messages import AIMessage, AIMessageChunk

from chat_app.backends.langchain.reader import Reader
from chat_app.fold.copies import merged
from chat_app.fold.turn import Turn
from chat_app.redaction import Redactor
from tests.support.stack import rows_of

URL = "https://www.tides.example/a"
SPAN = {"start_index": 11, "end_index": 14}
PAGE, DOCUMENT = ("Tides", URL, "tides.example", 1), ("Tides", "", "", 1)
QUOTED = {"cited_text": "It ebbs."}
NOTES = [
    ("openai", {"type": "url_citation", "url": URL, "title": "Tides", **SPAN}, PAGE),
    ("openai", {"type": "file_citation", "file_id": "f", "filename": "Tides", "file_index": 3}, DOCUMENT),
    ("openai", {"type": "container_file_citation", "file_id": "f", "filename": "Tides", **SPAN}, DOCUMENT),
    ("anthropic", {"type": "web_search_result_location", "url": URL, "title": "Tides", **QUOTED}, PAGE),
    ("anthropic", {"type": "search_result_location", "source": URL, "title": "Tides", **QUOTED}, PAGE),
    ("anthropic", {"type": "page_location", "document_title": "Tides", "document_index": 0, **QUOTED}, DOCUMENT),
    ("bedrock_converse", {"title": "Tides", "location": {"web": {"url": URL}}}, PAGE),
]


def read(message):
    return Reader(Redactor()).message(message.model_dump() | {"id": "a"})


def sources(reply):
    rows = rows_of([Turn(status="succeeded", order=("a",), messages={"a": reply})])
    return [(each.title, each.url, each.host, each.count) for row in rows for each in getattr(row, "links", ())]


def annotated(text, *notes):
    return read(AIMessage(text, additional_kwargs={"annotations": list(notes)}))


def page(url, title="Tides"):
    return {"type": "url_citation", "url_citation": {"url": url, "title": title, **SPAN}}


@pytest.mark.parametrize(("provider", "note", "source"), NOTES)
def test_a_citation_on_a_block_is_a_source(provider, note, source):
    pieces = [{"text": "Low at six [1]"}, {"annotations" if provider == "openai" else "citations": [note]}]
    made_by = {"model_provider": provider}
    chunks = [AIMessageChunk([{"type": "text", "index": 0, **each}], response_metadata=made_by) for each in pieces]
    stored = functools.reduce(operator.add, chunks)
    assert sources(read(stored)) == sources(read(AIMessage(stored.content_blocks))) == [source]


def test_annotations_of_a_chat_completion_keep_their_order_before_the_citations_in_the_text():
    text = f"[citation:Fares](https://c.example) [citation:Again]({URL}) [1][2][1]"
    assert sources(annotated(text, page(URL), page("https://b.example", ""), page(URL))) == [
        ("Tides", URL, "tides.example", 2),
        ("b.example", "https://b.example", "b.example", 1),
        ("Fares", "https://c.example", "c.example", 1),
    ]


def test_only_a_web_address_is_linked_and_a_malformed_note_costs_nothing():
    assert sources(annotated("Low", None, 3, {}, {"url": 1, "title": []}, page("javascript:x"))) == [DOCUMENT]


def test_a_later_copy_without_citations_keeps_them():
    assert sources(merged(annotated("Low", page(URL)), read(AIMessage("Low")))) == [PAGE]
