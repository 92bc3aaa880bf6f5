"""Threads, their state and their history."""

import uuid

from starlette.requests import Request

from ..backend import Backend
from ..bodies import HistoryQuery, NewThread, Rename, Search, ThreadPatch
from ..wire import Json
from .common import THREAD, Routes, body, query

routes = Routes()


@routes.on("POST", "/api/threads")
async def create(backend: Backend, request: Request) -> Json:
    new = await body(request, NewThread)
    thread_id = new.thread_id or str(uuid.uuid4())
    await backend.store.create_thread(thread_id, new.metadata)
    return await backend.store.thread(thread_id)


@routes.on("POST", "/api/threads/search")
async def search(backend: Backend, request: Request) -> list[Json]:
    wanted = await body(request, Search)
    return await backend.store.search_threads(wanted.metadata, wanted.status, wanted.limit, wanted.offset)


@routes.on("GET", THREAD)
async def get(backend: Backend, request: Request, thread_id: str) -> Json:
    thread = await backend.store.thread(thread_id)
    return thread | {"values": (await backend.state(thread_id)).values | thread["values"]}


@routes.on("PATCH", THREAD)
async def patch(backend: Backend, request: Request, thread_id: str) -> Json:
    await backend.store.merge_metadata(thread_id, (await body(request, ThreadPatch)).metadata)
    return await backend.store.thread(thread_id)


@routes.on("DELETE", THREAD)
async def delete(backend: Backend, request: Request, thread_id: str) -> Json:
    await backend.delete(thread_id)
    return {"success": True, "message": f"Deleted thread {thread_id}"}


@routes.on("GET", THREAD + "/state")
async def state(backend: Backend, request: Request, thread_id: str) -> Json:
    thread = await backend.store.thread(thread_id)
    snapshot = await backend.state(thread_id)
    checkpoint_id, parent_id = (
        (config or {}).get("configurable", {}).get("checkpoint_id")
        for config in (snapshot.config, snapshot.parent_config)
    )
    return {
        "values": snapshot.values | thread["values"],
        "next": snapshot.next,
        "tasks": [],
        "metadata": snapshot.metadata or {},
        "checkpoint": {"id": checkpoint_id, "ts": snapshot.created_at},
        "checkpoint_id": checkpoint_id,
        "parent_checkpoint_id": parent_id,
        "created_at": snapshot.created_at or thread["created_at"],
    }


@routes.on("POST", THREAD + "/state")
async def rename(backend: Backend, request: Request, thread_id: str) -> Json:
    title = (await body(request, Rename)).values.title
    with backend.exclusive(thread_id):
        await backend.store.set_title(thread_id, title)
    return await state(backend, request, thread_id)


@routes.on("GET", THREAD + "/messages/page")
async def history(backend: Backend, request: Request, thread_id: str) -> Json:
    page = query(request, HistoryQuery)
    rows = await backend.store.history(thread_id, page.before_seq, page.limit + 1)
    data, has_more = rows[: page.limit][::-1], len(rows) > page.limit
    return {"data": data, "has_more": has_more, "next_before_seq": data[0]["seq"] if has_more else None}


@routes.on("GET", THREAD + "/token-usage")
async def token_usage(backend: Backend, request: Request, thread_id: str) -> Json:
    await backend.store.thread(thread_id)
    runs = await backend.store.runs(thread_id)
    by_model: dict[str, dict[str, int]] = {}
    for run in runs:
        tally = by_model.setdefault(run.model_name, {"tokens": 0, "runs": 0})
        tally["tokens"] += run.total_tokens
        tally["runs"] += 1
    used = next((run.context_tokens for run in runs if run.context_tokens), 0)
    limit = backend.agent.context_limit
    return {
        "thread_id": thread_id,
        "total_tokens": sum(run.total_tokens for run in runs),
        "total_input_tokens": sum(run.total_input_tokens for run in runs),
        "total_output_tokens": sum(run.total_output_tokens for run in runs),
        "total_runs": len(runs),
        "by_model": by_model,
        "by_caller": {
            "lead_agent": sum(run.lead_agent_tokens for run in runs),
            "subagent": sum(run.subagent_tokens for run in runs),
            "middleware": 0,
        },
        "context_usage": {
            "token_count": used,
            "max_context_tokens": limit,
            "percentage": round(100 * used / limit, 1) if limit else None,
        },
    }
