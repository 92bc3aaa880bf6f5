"""Which threads a backend has."""

from dataclasses import replace

from chat_app.backends.base import OWNER_KEY, Backend
from chat_app.backends.errors import NotFound
from chat_app.backends.langchain.reader import read_time

PAGE = 1000  # the most that the backends give


async def creation_times(backend: Backend, limit: int = PAGE, offset: int = 0) -> dict[str, float]:
    """Of a page of the user's threads, hidden ones too, by id. The newest are on the first."""
    mark = {OWNER_KEY: backend.user.id} if backend.user.owns_threads else {}
    query = {"limit": limit, "offset": offset, "metadata": mark, "select": ["thread_id", "created_at"]}
    return await backend.http.read(
        lambda raws: {str(raw["thread_id"]): read_time(raw.get("created_at")) for raw in raws},
        "POST",
        f"{backend.prefix}/threads/search",
        json=query,
    )


async def all_creation_times(backend: Backend) -> dict[str, float]:
    listed = page = await creation_times(backend)
    while len(page) == PAGE:
        page = await creation_times(backend, offset=len(listed))
        if page.keys() <= listed.keys():
            break
        listed = listed | page
    return listed


async def is_missing(backend: Backend, thread_id: str) -> bool:
    """Whether the thread gets a 404. That alone does not prove a deletion."""
    try:
        await backend.http.send("GET", await backend.thread_path(thread_id))
    except NotFound:
        return True
    return False


def without_marks(backend: Backend) -> Backend:
    """It skips our own check of owners, so nothing that it reads may be shown to the user."""
    return type(backend)(replace(backend.http, user=replace(backend.user, owns_threads=False)))
