"""A run as a file."""

import asyncio
import re

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from chat_app.backends.base import Backend
from chat_app.redaction.disclosure import Disclosure, disclosed
from chat_app.runs.run_file import encode_run
from chat_app.services import get_services
from chat_app.settings import get_settings
from chat_app.threads.inspection import logged_events
from chat_app.web.access import route


async def export_run(request: Request, backend: Backend) -> Response:
    thread_id, run_id = request.path_params["thread_id"], request.path_params["run_id"]
    events = await logged_events(get_services().hub.log, backend, thread_id, run_id)
    disclose = Disclosure(get_services().connection.redactor, get_settings().tool_details)
    content = await asyncio.to_thread(lambda: encode_run(disclosed(events, disclose)))
    name = re.sub(r"[^A-Za-z0-9_-]", "", run_id)[:64]
    headers = {"content-disposition": f'attachment; filename="run-{name}.jsonl"', "cache-control": "no-store"}
    return Response(content, headers=headers, media_type="application/jsonl")


ROUTES: list[Route] = [route("/runs/{thread_id}/{run_id}.jsonl", export_run)]
