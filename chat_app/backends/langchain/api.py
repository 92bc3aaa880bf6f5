"""The addresses of threads and runs, and the marks that Threadfold leaves in their metadata."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from chat_app.backends.base import ID_PATTERN
from chat_app.backends.errors import NotFound
from chat_app.backends.http.client import Http
from chat_app.backends.langchain.reader import Json, Reader
from chat_app.backends.users import User

TITLE_KEY, OWNER_KEY, PIN_KEY = "threadfold_title", "threadfold_owner", "deerflow_pinned"
MESSAGE_KEY, ANSWERS_KEY, REPLACES_KEY = "threadfold_message_id", "threadfold_answers", "regenerate_from_run_id"


@dataclass(frozen=True)
class Api:
    http: Http
    reader: Reader
    prefix: str = ""
    thread_ids: re.Pattern[str] = ID_PATTERN

    @property
    def user(self) -> User:
        return self.http.user

    @property
    def owner_mark(self) -> Json:
        return {OWNER_KEY: self.user.id} if self.user.owns_threads else {}

    async def thread_path(self, thread_id: str) -> str:
        """Every request about a thread is built on this, which is where our own ownership mark is checked."""
        if not self.thread_ids.fullmatch(thread_id):
            raise NotFound("There is no such chat.", 404)
        path = f"{self.prefix}/threads/{thread_id}"
        if self.user.owns_threads and thread_id not in self.user.owned:
            if await self.http.read(lambda raw: raw["metadata"].get(OWNER_KEY), "GET", path) != self.user.id:
                raise NotFound("There is no such chat.", 404)
            self.user.owned[thread_id] = True
        return path

    async def run_path(self, thread_id: str, run_id: str) -> str:
        return f"{await self.thread_path(thread_id)}/runs/{quote(run_id, safe='')}"

    async def set_metadata(self, thread_id: str, metadata: Json) -> None:
        await self.http.send("PATCH", await self.thread_path(thread_id), json={"metadata": metadata})
