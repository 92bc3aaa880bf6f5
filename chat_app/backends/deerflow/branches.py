"""What the gateway can do with a turn: branch from it, and take feedback on it."""

from contextlib import suppress
from dataclasses import dataclass

from chat_app.backends.deerflow.assistance import AGENT_KEY
from chat_app.backends.errors import Conflict, NotFound
from chat_app.backends.langchain.api import Api
from chat_app.fold.turn import Turn


@dataclass(frozen=True)
class GatewayBranches:
    api: Api

    async def create(self, thread_id: str, turn: Turn, agent: str) -> str:
        ids = [reply.id for reply in turn.replies() if reply.stored]
        if not ids:
            raise Conflict("The backend has not stored this answer, so it cannot branch from it.", 409)
        path, body = f"{await self.api.thread_path(thread_id)}/branches", {"message_id": ids[-1], "message_ids": ids}
        new_id = await self.api.http.read(lambda raw: str(raw["thread_id"]), "POST", path, json=body)
        if metadata := self.api.owner_mark | ({AGENT_KEY: agent} if agent else {}):
            await self.api.http.send("PATCH", f"{self.api.prefix}/threads/{new_id}", json={"metadata": metadata})
        return new_id


@dataclass(frozen=True)
class GatewayFeedback:
    api: Api

    async def rating(self, thread_id: str, run_id: str) -> int:
        path = f"{await self.api.run_path(thread_id, run_id)}/feedback"
        return await self.api.http.read(lambda raws: int(raws[-1]["rating"]) if raws else 0, "GET", path)

    async def rate(self, thread_id: str, run_id: str, rating: int) -> None:
        path = f"{await self.api.run_path(thread_id, run_id)}/feedback"
        if rating:
            await self.api.http.send("PUT", path, json={"rating": rating})
        else:
            with suppress(NotFound):  # taken back in another tab
                await self.api.http.send("DELETE", path)
