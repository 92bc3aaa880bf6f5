"""What the gateway offers someone who is writing: skills, custom agents, suggestions and compaction."""

from dataclasses import dataclass

import httpx

from chat_app.backends.base import Backend, Choices
from chat_app.backends.langchain.reader import Json

AGENT_KEY = "agent_name"  # in a thread's metadata, where DeerFlow's own frontend looks for it
MODEL_CALL = httpx.Timeout(180, connect=5)
CONTEXT_CHARS = 4000
# The gateway activates no skill by these names, and the last is our own command.
RESERVED = {"bootstrap", "goal", "help", "memory", "models", "new", "status", "compact"}


@dataclass(frozen=True)
class Offer:
    """A skill, a command or a custom agent."""

    name: str
    description: str
    model: str = ""


async def skills(backend: Backend) -> tuple[Offer, ...]:
    def read(raw: Json) -> tuple[Offer, ...]:
        return tuple(_offer(each) for each in raw["skills"] if each.get("enabled") and each["name"] not in RESERVED)

    return await backend.http.read(read, "GET", "/api/skills")


async def agents(backend: Backend) -> tuple[Offer, ...]:
    return await backend.http.read(lambda raw: tuple(map(_offer, raw["agents"])), "GET", "/api/agents")


async def agent_of(backend: Backend, thread_id: str) -> str:
    path = await backend.thread_path(thread_id)
    return await backend.http.read(lambda raw: str((raw["metadata"] or {}).get(AGENT_KEY) or ""), "GET", path)


async def suggestions(backend: Backend, thread_id: str, question: str, answer: str, model: str) -> tuple[str, ...]:
    """It costs a model call. A gateway that has them turned off returns none."""
    said = {"user": question, "assistant": answer}
    messages = [{"role": role, "content": text[-CONTEXT_CHARS:]} for role, text in said.items()]
    return await backend.http.read(
        lambda raw: tuple(dict.fromkeys(map(str, raw["suggestions"]))),
        "POST",
        f"{await backend.thread_path(thread_id)}/suggestions",
        json={"messages": messages, "model_name": model or None},
        timeout=MODEL_CALL,
    )


async def compact(backend: Backend, thread_id: str, choices: Choices) -> bool:
    """False if there was too little to summarize."""
    body = {"force": True, "model_name": choices.model or None, "agent_name": choices.agent or None}
    path = f"{await backend.thread_path(thread_id)}/compact"
    return await backend.http.read(lambda raw: bool(raw["compacted"]), "POST", path, json=body, timeout=MODEL_CALL)


def _offer(raw: Json) -> Offer:
    return Offer(str(raw["name"]), str(raw.get("description") or "")[:200], str(raw.get("model") or ""))
