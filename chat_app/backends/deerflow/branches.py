"""More that a backend can do with a thread: describe it, branch it and take feedback on its runs."""

from contextlib import suppress

from chat_app.backends.base import OWNER_KEY, Backend, ThreadSummary, _summary
from chat_app.backends.deerflow.assistance import AGENT_KEY
from chat_app.backends.errors import Conflict, NotFound
from chat_app.fold.turn import Turn

# In the run id of a turn that was copied into its thread. There is no such run, so it takes no feedback.
COPIED_RUN = "-seed-"


async def summary_of(backend: Backend, thread_id: str) -> ThreadSummary:
    return await backend.http.read(_summary, "GET", await backend.thread_path(thread_id))


async def branch(backend: Backend, thread_id: str, turn: Turn, agent: str) -> str:
    """The id of a new thread that holds the conversation up to the end of `turn`."""
    ids = [reply.id for reply in turn.replies() if reply.stored]
    if not ids:
        raise Conflict("The backend has not stored this answer, so it cannot branch from it.", 409)
    path, body = f"{await backend.thread_path(thread_id)}/branches", {"message_id": ids[-1], "message_ids": ids}
    new_id = await backend.http.read(lambda raw: str(raw["thread_id"]), "POST", path, json=body)
    marks = {OWNER_KEY: backend.user.owns_threads and backend.user.id, AGENT_KEY: agent}
    if metadata := {key: value for key, value in marks.items() if value}:
        await backend.http.send("PATCH", f"{backend.prefix}/threads/{new_id}", json={"metadata": metadata})
    return new_id


async def rating_of(backend: Backend, thread_id: str, run_id: str) -> int:
    """1, -1, or 0 for none."""
    path = f"{await backend.run_path(thread_id, run_id)}/feedback"
    return await backend.http.read(lambda raws: int(raws[-1]["rating"]) if raws else 0, "GET", path)


async def rate(backend: Backend, thread_id: str, run_id: str, rating: int) -> None:
    path = f"{await backend.run_path(thread_id, run_id)}/feedback"
    if rating:
        await backend.http.send("PUT", path, json={"rating": rating})
    else:
        with suppress(NotFound):  # taken back in another tab
            await backend.http.send("DELETE", path)
