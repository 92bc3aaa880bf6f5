"""Generated pages. Each runs in a sandbox with no origin, and can load only the files beside it."""

import mimetypes
import posixpath
import re
import time
from functools import partial
from html import escape
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from chat_app.bridge.errors import BackendError
from chat_app.bridge.files import Files
from chat_app.fold.text import whole
from chat_app.render.files import FileUrls, absolute
from chat_app.runs.database import DatabaseError
from chat_app.runs.panel import grants
from chat_app.settings import get_settings
from chat_app.web.access import refusal
from chat_app.web.callers import login_of
from chat_app.web.downloads import download

OWN_TAB_SECONDS = 900
_DOCTYPE = re.compile(r"\A\ufeff?\s*(<!doctype[^>]{0,200}>)?", re.IGNORECASE)
# A draft is loaded again as it grows. It reports where it is scrolled to, and the panel tells the next one.
_KEEP_SCROLL = (
    "<script>addEventListener('scroll',()=>parent.postMessage({scrolledTo:scrollY},'*'));"
    "addEventListener('message',e=>e.data?.scrollTo&&scrollTo({top:e.data.scrollTo,behavior:'instant'}))</script>"
)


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
        if path != grant.path or grant.draft is None:
            return await download(request, grant.files, path, headers)
        text = whole(grant.draft)
        if media_type == "text/html":
            text = _DOCTYPE.sub(lambda start: start[0] + _KEEP_SCROLL, text, count=1)
        return Response(text.encode(errors="replace"), headers=headers)
    except (BackendError, DatabaseError) as error:
        response = refusal(request, error)
        response.headers["content-security-policy"] = "sandbox; default-src 'none'"
        return response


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
