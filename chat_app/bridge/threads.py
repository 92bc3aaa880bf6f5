"""More that a backend can do with a thread."""

from chat_app.bridge.backend import Backend, ThreadSummary, _summary


async def summary_of(backend: Backend, thread_id: str) -> ThreadSummary:
    return await backend.http.read(_summary, "GET", await backend.thread_path(thread_id))
