"""What the gateway offers someone who is writing: custom agents, suggestions and compaction."""

from dataclasses import dataclass

import httpx

from chat_app.backends.errors import BackendError
from chat_app.backends.langchain.api import Api
from chat_app.backends.langchain.reader import Json
from chat_app.backends.parts import Offer

AGENT_KEY = "agent_name"  # in a thread's metadata, where DeerFlow's own frontend looks for it
MODEL_CALL = httpx.Timeout(180, connect=5)
CONTEXT_CHARS = 4000


@dataclass(frozen=True)
class GatewayAgents:
    api: Api

    async def offers(self) -> tuple[Offer, ...]:
        try:
            return await self.api.http.read(lambda raw: tuple(map(read_offer, raw["agents"])), "GET", "/api/agents")
        except BackendError as error:
            if error.status != 403:  # which is how version 2.0 says that they are turned off
                raise
        return ()

    async def of_thread(self, thread_id: str) -> str:
        path = await self.api.thread_path(thread_id)
        return await self.api.http.read(lambda raw: str((raw["metadata"] or {}).get(AGENT_KEY) or ""), "GET", path)

    async def assign(self, thread_id: str, name: str) -> None:
        await self.api.set_metadata(thread_id, {AGENT_KEY: name})


@dataclass(frozen=True)
class GatewaySuggestions:
    api: Api

    async def after(self, thread_id: str, question: str, answer: str, model: str) -> tuple[str, ...]:
        """It costs a model call. A gateway that has them turned off returns none."""
        said = {"user": question, "assistant": answer}
        messages = [{"role": role, "content": text[-CONTEXT_CHARS:]} for role, text in said.items()]
        return await self.api.http.read(
            lambda raw: tuple(dict.fromkeys(map(str, raw["suggestions"]))),
            "POST",
            f"{await self.api.thread_path(thread_id)}/suggestions",
            json={"messages": messages, "model_name": model or None},
            timeout=MODEL_CALL,
        )


@dataclass(frozen=True)
class GatewayCompaction:
    api: Api

    async def compact(self, thread_id: str, model: str, agent: str) -> bool:
        body = {"force": True, "model_name": model or None, "agent_name": agent or None}
        path = f"{await self.api.thread_path(thread_id)}/compact"
        return await self.api.http.read(lambda raw: bool(raw["compacted"]), "POST", path, json=body, timeout=MODEL_CALL)


def read_offer(raw: Json) -> Offer:
    return Offer(str(raw["name"]), str(raw.get("description") or "")[:200], str(raw.get("model") or ""))
