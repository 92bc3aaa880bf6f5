"""What every route needs."""

import functools
import re
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..backend import Backend
from ..bodies import THREAD_ID
from ..wire import Refusal, encode

THREAD = "/api/threads/{thread_id}"
RUN = THREAD + "/runs/{run_id}"

Handler = Callable[..., Awaitable[Any]]
Model = TypeVar("Model", bound=BaseModel)


class Routes(list[Route]):
    def on(self, method: str, path: str) -> Callable[[Handler], Handler]:
        """Register `handler(backend, request, **path parameters)`. What it returns is sent as JSON."""

        def register(handler: Handler) -> Handler:
            @functools.wraps(handler)
            async def endpoint(request: Request) -> Response:
                # The id names a folder on disk.
                if "thread_id" in request.path_params and not re.fullmatch(THREAD_ID, request.path_params["thread_id"]):
                    raise Refusal(422, "A thread id is 1 to 64 letters, digits, - or _")
                backend: Backend = request.state.backend
                result = await handler(backend, request, **request.path_params)
                return result if isinstance(result, Response) else reply(result)

            self.append(Route(path, endpoint, methods=[method]))
            return handler

        return register


def reply(value: Any, status: int = 200) -> Response:
    return Response(encode(value), status, media_type="application/json")


async def body(request: Request, model: type[Model]) -> Model:
    return model.model_validate_json(await request.body() or b"{}")


def query(request: Request, model: type[Model]) -> Model:
    return model.model_validate(dict(request.query_params))
