"""What the gateway remembers about a user from one thread to the next."""

import asyncio
import json
import uuid
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec

from chat_app.backends.deerflow.switches import segment
from chat_app.backends.errors import BackendError
from chat_app.backends.langchain.api import Api
from chat_app.backends.langchain.reader import Json
from chat_app.backends.parts import Fact, Remembered, Summary, Traits

SUMMARIES = {
    ("user", "workContext"): "Work",
    ("user", "personalContext"): "Personal",
    ("user", "topOfMind"): "Top of mind",
    ("history", "recentMonths"): "Recent months",
    ("history", "earlierContext"): "Earlier",
    ("history", "longTermBackground"): "Background",
}
MAX_FACT_CHARS = 2000
NOT_JSON = "This file is not JSON. Choose a file that was made with Export."
NOT_MEMORY = "This file is not an exported memory: it needs a list of facts, each with its content."


@dataclass(frozen=True)
class GatewayMemory:
    api: Api

    async def read(self) -> Remembered:
        return await self._call("GET")

    async def clear(self) -> Remembered:
        return await self._call("DELETE")

    async def add_fact(self, text: str, traits: Traits) -> Remembered:
        """What the user says is certain, unless they say not. A full memory drops its least certain facts first."""
        return await self._call("POST", "/facts", json={"confidence": 1} | _body(text, traits))

    async def edit_fact(self, fact_id: str, text: str, traits: Traits) -> Remembered:
        return await self._call("PATCH", f"/facts/{segment(fact_id)}", json=_body(text, traits))

    async def delete_fact(self, fact_id: str) -> Remembered:
        return await self._call("DELETE", f"/facts/{segment(fact_id)}")

    async def export(self) -> bytes:
        path = self._path("/export")
        return await self.api.http.read(lambda raw: msgspec.json.format(msgspec.json.encode(raw)), "GET", path)

    async def replace(self, file: bytes) -> None:
        document = await asyncio.to_thread(document_from, file)
        await self._call("POST", "/import", content=document, headers={"content-type": "application/json"})

    async def _call(self, method: str, rest: str = "", **options: Any) -> Remembered:
        return await self.api.http.read(_remembered, method, self._path(rest), **options)

    def _path(self, rest: str) -> str:
        if self.api.user.owns_threads:
            raise BackendError("This backend keeps one memory for all users, so it is not shown here.", 403)
        return f"/api/memory{rest}"


def document_from(file: bytes) -> bytes:
    """The gateway takes any JSON object for an empty memory, so the wrong file would erase everything."""
    try:
        raw = json.loads(file)
        facts = raw.get("facts") if isinstance(raw, dict) else None
        if not isinstance(facts, list) or not all(map(_has_content, facts)):
            raise BackendError(NOT_MEMORY)
        # Under its old id, a fact that was edited since the export makes the gateway refuse the whole file.
        for fact in facts:
            fact["id"] = f"fact_{uuid.uuid4().hex}"
        return msgspec.json.encode(raw)
    except (ValueError, RecursionError) as error:
        raise BackendError(NOT_JSON) from error


def _has_content(fact: Any) -> bool:
    return isinstance(fact, dict) and isinstance(fact.get("content"), str) and bool(fact["content"].strip())


def _body(text: str, traits: Traits) -> Json:
    body: Json = {"content": _checked(text)}
    if category := traits.get("category"):
        body["category"] = category
    if "percent" in traits:
        body["confidence"] = _share(traits["percent"])
    return body


def _share(percent: str) -> float:
    with suppress(ValueError):
        if 0 <= float(percent) <= 100:
            return float(percent) / 100
    raise BackendError("Confidence must be a number from 0 to 100.")


def _checked(text: str) -> str:
    text = text.encode(errors="replace").decode().strip()
    if not text:
        raise BackendError("The fact is empty.")
    if len(text) > MAX_FACT_CHARS:
        raise BackendError("A fact can have 2,000 characters at most.")
    return text


def _remembered(raw: Json) -> Remembered:
    texts = {title: raw.get(part, {}).get(key, {}).get("summary") for (part, key), title in SUMMARIES.items()}
    facts = sorted(raw["facts"], key=lambda fact: fact.get("createdAt", ""), reverse=True)
    return Remembered(
        tuple(Summary(title, str(text)) for title, text in texts.items() if text),
        tuple(
            Fact(str(each["id"]), str(each["content"]), str(each["category"]), round(100 * each["confidence"]))
            for each in facts
        ),
    )
