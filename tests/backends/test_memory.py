import json
from unittest.mock import ANY

import httpx
import pytest

from chat_app.backends.deerflow import memory, switches
from chat_app.backends.deerflow.gateway import Gateway
from chat_app.backends.errors import BackendError
from chat_app.backends.http.client import Http, new_client
from chat_app.backends.users import ANYONE, User
from chat_app.redaction import Redactor

EXPORTED = {"user": {"workContext": {"summary": "渡轮"}}, "facts": [{"id": "fact_1", "content": "Café"}]}


def backend_for(user):
    """Any request would fail the test."""
    return Gateway().backend(Http(new_client("http://b", transport=httpx.MockTransport(pytest.fail)), user, Redactor()))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_by_a_windows_editor_reads_like_a_clean_one(encoding):
    file = json.dumps(EXPORTED, ensure_ascii=False, indent=2).replace("\n", "\r\n").encode(encoding)
    assert json.loads(memory.document_from(file)) == EXPORTED | {"facts": [{"id": ANY, "content": "Café"}]}


def test_imported_facts_get_new_ids_so_that_none_conflicts_with_a_stored_one():
    facts = [{"id": "fact_1", "content": "A"}, {"id": "fact_1", "content": "B"}, {"content": "C"}]
    ids = [fact["id"] for fact in json.loads(memory.document_from(json.dumps({"facts": facts}).encode()))["facts"]]
    assert "fact_1" not in ids
    assert len(set(ids)) == 3


@pytest.mark.parametrize("file", [b"{}", b"[]", b"null", b'{"facts": {}}', b'{"facts": [1]}', b'{"facts": [{}]}'])
def test_other_json_is_refused_because_it_would_erase_the_memory(file):
    with pytest.raises(BackendError, match="not an exported memory"):
        memory.document_from(file)


@pytest.mark.parametrize("file", [b"", b'{"facts": [', b"\x89PNG\r\n", b"[" * 100_000], ids=len)
def test_what_is_not_json_is_refused(file):
    with pytest.raises(BackendError, match="not JSON"):
        memory.document_from(file)


@pytest.mark.parametrize("name", ["", ".", "..", "../memory"])
def test_a_name_cannot_lead_to_another_endpoint(name):
    with pytest.raises(BackendError):
        switches.segment(name)


@pytest.mark.parametrize(
    "action",
    [
        lambda backend: backend.memory.read(),
        lambda backend: backend.memory.export(),
        lambda backend: backend.memory.clear(),
        lambda backend: backend.skills.turn("a", True),
        lambda backend: backend.tools.turn("a", True),
    ],
)
async def test_users_who_share_a_backend_without_accounts_cannot_reach_what_it_keeps_for_all(action):
    backend = backend_for(User("ada", owns_threads=True))
    with pytest.raises(BackendError) as refused:
        await action(backend)
    assert refused.value.status == 403


@pytest.mark.parametrize("percent", ["", "101", "-1", "nan", "much"])
async def test_a_confidence_that_is_no_percentage_is_refused(percent):
    with pytest.raises(BackendError, match="from 0 to 100"):
        await backend_for(ANYONE).memory.edit_fact("fact_1", "Text", {"percent": percent})
