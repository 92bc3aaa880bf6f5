"""Generated pages. Each runs in a sandbox with no origin, and can load only the files beside it."""

import asyncio
import mimetypes
import posixpath
import re
import time
from functools import partial
from html import escape
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from chat_app.backends.errors import BackendError
from chat_app.backends.files import Files
from chat_app.fold.text import joined
from chat_app.render.files.paths import FileUrls, absolute
from chat_app.render.files.text_files import decoded
from chat_app.settings import get_settings
from chat_app.storage.database import DatabaseError
from chat_app.views.panel import grants
from chat_app.views.panel.content import WHOLE_BYTES
from chat_app.web.access import refusal
from chat_app.web.callers import login_of
from chat_app.web.downloads import download

OWN_TAB_SECONDS = 900
# A script before the doctype would put the page in quirks mode.
_DOCTYPE = re.compile(r"\A\ufeff?(?:(?:\s|<!--.*?-->|<\?xml[^>]*>)*+<!doctype[^>]{0,200}>)?", re.IGNORECASE | re.DOTALL)
# To a page with no origin, the scripts beside it are foreign, and their errors have no words unless they ask for CORS.
_SCRIPT_BESIDE = re.compile(r"""<script(?=[^<>]{0,200}\ssrc=["']?+(?!\w+:|//))""", re.IGNORECASE)
_PRELUDE = Path(__file__).with_name("page_prelude.js").read_text(encoding="utf-8")


def framed(request: Request, files: Files, urls: FileUrls, path: str) -> Response:
    """For a tab of its own. No policy can keep a top page from going to another site, but one can keep a frame."""
    ends = time.monotonic() + OWN_TAB_SECONDS
    token = grants.issue(grants.Grant(files, path, expires_at=ends, find_login=partial(login_of, request)))
    source, name = urls.page_url(token, path), escape(posixpath.basename(path))
    return HTMLResponse(
        f'<!doctype html><meta name="viewport" content="width=device-width"><title>{name}</title>'
        f'<iframe title="{name}" src="{escape(source)}" style="position:fixed;inset:0;width:100%;height:100%;border:0">'
        "</iframe>",
        headers={
            "cache-control": "no-store",
            "content-security-policy": "sandbox allow-scripts allow-forms; default-src 'none'; frame-src 'self'; "
            "style-src 'unsafe-inline'; frame-ancestors 'none'",
        },
    )


async def page_file(request: Request) -> Response:
    token, path = request.path_params["token"], absolute(request.path_params["path"])
    try:
        grant = await grants.granted(token, path)
        media_type = mimetypes.guess_type(f"file{posixpath.splitext(path)[1]}")[0] or "text/plain"
        headers = {
            "content-type": f"{media_type}; charset=utf-8" if media_type.startswith("text/") else media_type,
            "content-security-policy": _policy(request, token, grant.allows_remote),
            "access-control-allow-origin": "*",  # the page has no origin, and the token is what admits it
            "referrer-policy": "no-referrer",
            "x-dns-prefetch-control": "off",
            "cache-control": "no-store",
        }
        is_page = media_type == "text/html"
        text = joined(grant.draft) if path == grant.path and grant.draft is not None else None
        if text is None and is_page:
            text = await _stored_text(grant.files, path)
        if text is None:
            return await download(request, grant.files, path, headers)
        if is_page:
            text = await asyncio.to_thread(_with_prelude, text)
        return Response(text.encode(errors="replace"), headers=headers)
    except (BackendError, DatabaseError) as error:
        response = refusal(request, error)
        response.headers["content-security-policy"] = "sandbox; default-src 'none'"
        return response


async def _stored_text(files: Files, path: str) -> str | None:
    head = await files.head(path, WHOLE_BYTES)
    read = await asyncio.to_thread(decoded, head.data) if head.is_whole else None
    return read.text if read else None


def _with_prelude(page: str) -> str:
    page = _SCRIPT_BESIDE.sub("<script crossorigin", page)
    return _DOCTYPE.sub(lambda start: f"{start[0]}<script>{_PRELUDE}</script>", page, count=1)


def _policy(request: Request, token: str, allows_remote: bool) -> str:
    settings = get_settings()
    hosts = {request.url.netloc, urlsplit(settings.public_url or "").netloc} - {""}
    # Not 'self', which would let its scripts call our other routes and our socket.
    beside = " ".join(f"{host}{settings.base_path}/pages/{token}/" for host in sorted(hosts))
    remote = " https:" * allows_remote
    return "; ".join(
        [
            "sandbox allow-scripts allow-forms" + " allow-popups" * allows_remote,
            f"default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'{remote}",
            f"connect-src {beside} data: blob:{remote}",
            "object-src 'none'",
            "form-action 'none'",
        ]
    )
