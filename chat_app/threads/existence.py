"""Which threads a backend has."""

from chat_app.backends.base import LARGEST_LIST, ThreadStore
from chat_app.backends.errors import NotFound


async def all_creation_times(threads: ThreadStore) -> dict[str, float]:
    listed = page = await threads.creation_times(LARGEST_LIST)
    while len(page) == LARGEST_LIST:
        page = await threads.creation_times(LARGEST_LIST, len(listed))
        if page.keys() <= listed.keys():
            break
        listed = listed | page
    return listed


async def is_missing(threads: ThreadStore, thread_id: str) -> bool:
    """Whether the thread gets a 404. That alone does not prove a deletion."""
    try:
        await threads.summary(thread_id)
    except NotFound:
        return True
    return False
