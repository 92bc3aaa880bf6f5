"""Picks a request's language, and hands its catalogue to the browser."""

import json
import re

from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from chat_app.languages import ENGLISH, LANGUAGES, Language

LANGUAGE_COOKIE = "threadfold_lang"
VARY = "accept-language, cookie"
CATALOGUE_PATH = "/catalogue.js"
WISH = re.compile(r"\s*([a-z\d-]+)\s*(?:;\s*q=([01](?:\.\d*)?)\s*)?", re.IGNORECASE)
# A whole tag, or failing that its first part: zh-Hans and zh-TW both get zh-CN.
BY_TAG = {name: each for tag, each in LANGUAGES.items() for name in (tag.lower(), tag.partition("-")[0])}


def language_of(request: HTTPConnection) -> Language:
    """The choice made in the app, or else the best liked of the browser's languages that we have."""
    wishes = filter(None, map(WISH.fullmatch, request.headers.get("accept-language", "").split(",")))
    liked = sorted(((float(wish[2] or 1), wish[1]) for wish in wishes), key=lambda wish: -wish[0])
    tags = [request.cookies.get(LANGUAGE_COOKIE, ""), *(tag for quality, tag in liked if quality)]
    names = (name for tag in map(str.lower, tags) for name in (tag, tag.partition("-")[0]))
    return next((BY_TAG[name] for name in names if name in BY_TAG), ENGLISH)


def catalogue_script(language: Language) -> str:
    """What components/js/text.js reads. It must run before the app's own scripts, and is safe inside a page."""
    if language is ENGLISH:
        return ""
    catalogue = {"tag": language.tag, "phrases": list(language.phrases.items()), "patterns": language.patterns}
    data = json.dumps(catalogue, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return f"globalThis.catalogue={data};document.documentElement.lang=catalogue.tag"


def with_catalogue(reflex: ASGIApp) -> ASGIApp:
    """For `reflex run`, where the page is the same for every language and asks for its catalogue."""

    async def catalogue(request: Request) -> Response:
        script = catalogue_script(language_of(request))
        return Response(script, media_type="text/javascript", headers={"cache-control": "no-store"})

    return Router([Route(CATALOGUE_PATH, catalogue)], redirect_slashes=False, default=reflex)
