"""Starting, following, stopping and redoing runs."""

import uuid

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from ..backend import Backend
from ..bodies import CancelQuery, Edit, EventsQuery, NewRun, Regenerate
from ..frames import END
from ..store import Run
from ..wire import Json, Refusal
from .common import RUN, THREAD, Routes, body, query

LISTED_RUNS = 100

routes = Routes()


@routes.on("POST", THREAD + "/runs")
async def start(backend: Backend, request: Request, thread_id: str) -> Json:
    return (await backend.start(thread_id, await body(request, NewRun))).model_dump()


@routes.on("POST", THREAD + "/runs/stream")
async def start_and_join(backend: Backend, request: Request, thread_id: str) -> Response:
    return _stream(backend, await backend.start(thread_id, await body(request, NewRun)), None)


@routes.on("GET", THREAD + "/runs")
async def list_runs(backend: Backend, request: Request, thread_id: str) -> list[Json]:
    await backend.store.thread(thread_id)
    return [run.model_dump() for run in await backend.store.runs(thread_id, LISTED_RUNS)]


@routes.on("GET", RUN)
async def get(backend: Backend, request: Request, thread_id: str, run_id: str) -> Json:
    return (await backend.store.run(thread_id, run_id)).model_dump()


@routes.on("GET", RUN + "/stream")
async def join(backend: Backend, request: Request, thread_id: str, run_id: str) -> Response:
    return _stream(backend, await backend.store.run(thread_id, run_id), request.headers.get("Last-Event-ID"))


@routes.on("POST", RUN + "/cancel")
async def cancel(backend: Backend, request: Request, thread_id: str, run_id: str) -> Response:
    wait = query(request, CancelQuery).wait
    run = await backend.store.run(thread_id, run_id)
    if run.status not in ("running", "interrupted"):
        raise Refusal(409, f"Run {run_id} has already finished")
    if live := backend.live.get(run_id):
        live.stop()
        if wait:
            await live.finished.wait()
    return Response(status_code=204 if wait else 202)


@routes.on("GET", RUN + "/events")
async def events(backend: Backend, request: Request, thread_id: str, run_id: str) -> list[Json]:
    wanted = query(request, EventsQuery)
    await backend.store.run(thread_id, run_id)
    types = wanted.event_types.split(",") if wanted.event_types else []
    return await backend.store.events(run_id, types, wanted.task_id, wanted.after_seq, wanted.limit)


@routes.on("GET", RUN + "/workspace-changes")
async def changes(backend: Backend, request: Request, thread_id: str, run_id: str) -> Json:
    await backend.store.run(thread_id, run_id)
    files = [
        file for row in await backend.store.events(run_id, ["workspace_changes"]) for file in row["content"]["files"]
    ]
    summary = (
        {status: sum(file["status"] == status for file in files) for status in ("created", "modified", "deleted")}
        | {lines: sum(file[lines] for file in files) for lines in ("additions", "deletions")}
        | {"truncated": False}
    )
    return {"version": 1, "available": bool(files), "summary": summary, "files": files}


@routes.on("POST", THREAD + "/runs/regenerate/prepare")
async def prepare_regenerate(backend: Backend, request: Request, thread_id: str) -> Json:
    message_id = (await body(request, Regenerate)).message_id
    run, answer_ids = await _latest_turn(backend, thread_id)
    # A stopped or failed answer was streamed but never stored, so its id cannot be checked.
    if run.status == "success" and message_id not in answer_ids[-1:]:
        raise Refusal(409, "Only the latest assistant message can be regenerated")
    return _replay(run, message_id, run.kwargs["input"]["messages"][0])


@routes.on("POST", THREAD + "/runs/edit-regenerate/prepare")
async def prepare_edit(backend: Backend, request: Request, thread_id: str) -> Json:
    edit = await body(request, Edit)
    run, answer_ids = await _latest_turn(backend, thread_id)
    if edit.human_message_id != run.message_id:
        raise Refusal(409, "Only the latest user turn can be edited")
    new_id = str(uuid.uuid4())
    content = [{"type": "text", "text": edit.replacement_text}]
    message = run.kwargs["input"]["messages"][0] | {"id": new_id, "content": content}
    replay = _replay(run, answer_ids[-1] if answer_ids else None, message)
    replay["metadata"] |= {
        "replay_kind": "edit",
        "edit_from_message_id": run.message_id,
        "edit_message_id": new_id,
        "edit_version_group_id": run.metadata.get("edit_version_group_id", run.message_id),
    }
    return replay | {"replacement_human_message_id": new_id, "source_message_ids": [run.message_id, *answer_ids]}


def _stream(backend: Backend, run: Run, last_event_id: str | None) -> Response:
    live = backend.live.get(run.run_id)
    return StreamingResponse(
        live.frames.read(last_event_id) if live else [END],
        media_type="text/event-stream",
        headers={
            "Cache-Control": "no-cache",
            "Content-Location": RUN.format(thread_id=run.thread_id, run_id=run.run_id),
        },
    )


async def _latest_turn(backend: Backend, thread_id: str) -> tuple[Run, list[str]]:
    """The latest run, and the ids of its AI messages."""
    with backend.exclusive(thread_id):
        await backend.store.thread(thread_id)
        if not (run := await backend.store.latest_run(thread_id)):
            raise Refusal(409, "The thread has no turn to run again")
        return run, [row["content"]["id"] for row in await backend.store.events(run.run_id, ["llm.ai.response"])]


def _replay(run: Run, answer_id: str | None, message: Json) -> Json:
    checkpoint_id = run.base_run_id or "empty"
    return {
        "input": {"messages": [message]},
        "checkpoint": {"checkpoint_ns": "", "checkpoint_id": checkpoint_id, "checkpoint_map": None},
        "metadata": {
            "regenerate_from_message_id": answer_id,
            "regenerate_from_run_id": run.run_id,
            "regenerate_checkpoint_id": checkpoint_id,
        },
        "target_run_id": run.run_id,
    }
