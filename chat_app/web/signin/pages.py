"""Draws the sign-in pages, and keeps track of where the visitor was going."""

import logging
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response

from chat_app.backends.errors import BackendError
from chat_app.settings import get_settings
from chat_app.storage.database import DatabaseError
from chat_app.web.language import language_of
from chat_app.web.signin.words import WORDS
from chat_app.web.theme import theme_of

if TYPE_CHECKING:
    from jinja2 import Template

# Browsers read `//host` and `/\host` as another site.
OWN_PATH = re.compile(r"/(?!/)[!-\[\]-~]{0,1000}")
NO_STORE = {"cache-control": "no-store"}

logger = logging.getLogger(__name__)


def own_path(path: str) -> str:
    return path if OWN_PATH.fullmatch(path) else "/"


def destination_of(request: HTTPConnection) -> str:
    """Without the base path."""
    if request.scope["path"].startswith(("/auth/", "/api/")):
        return own_path(request.query_params.get("next", "/"))
    query = request.scope["query_string"].decode("latin-1")
    return own_path(quote(request.scope["path"]) + (query and f"?{query}"))


def with_next(path: str, destination: str) -> str:
    return path if destination == "/" else f"{path}?{urlencode({'next': destination})}"


def redirect(path: str) -> Response:
    return RedirectResponse(get_settings().base_path + path, 303, NO_STORE)


def to_sign_in(request: HTTPConnection) -> Response:
    return redirect(with_next("/auth/sign-in", destination_of(request)))


def page(request: HTTPConnection, kind: str, status: int = 200, destination: str = "", **parts: Any) -> Response:
    """`kind`, and the `note` and `error` among `parts`, are keys of `WORDS`."""
    base, language = get_settings().base_path, language_of(request)
    destination = destination or destination_of(request)
    html = _template().render(
        kind=kind,
        base=base,
        language=language.tag,
        theme=theme_of(request),
        words={key: language.t(english) for key, english in WORDS.items()},
        destination=base + destination,
        link=lambda path: base + with_next(path, destination),
        **parts,
    )
    return HTMLResponse(html, status, NO_STORE)


def unavailable(request: HTTPConnection, error: BackendError | DatabaseError) -> Response:
    logger.warning("Sign-in is unavailable: %s", error)
    cause = "database_down" if isinstance(error, DatabaseError) else "backend_down"
    return page(request, "unavailable", 503, error=cause)


@cache
def _template() -> "Template":
    from jinja2 import Template

    return Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"), autoescape=True)
