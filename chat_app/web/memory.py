"""The user's memory as a file."""

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from chat_app.backends.base import Backend
from chat_app.backends.errors import BackendError
from chat_app.backends.parts import required
from chat_app.web.access import route

MAX_FILE_BYTES = 2_000_000


async def export(request: Request, backend: Backend) -> Response:
    headers = {"content-disposition": 'attachment; filename="memory.json"', "cache-control": "no-store"}
    return Response(await required(backend.memory).export(), media_type="application/json", headers=headers)


async def replace(request: Request, backend: Backend) -> Response:
    file = bytearray()
    try:
        async for chunk in request.stream():
            file += chunk
            if len(file) > MAX_FILE_BYTES:
                raise BackendError("A memory file can have 2 MB at most.", 413)
    except ClientDisconnect:
        return Response(status_code=400)
    await required(backend.memory).replace(bytes(file))
    return Response(status_code=204)


ROUTES: list[Route] = [route("/memory.json", export), route("/memory.json", replace, "POST")]
