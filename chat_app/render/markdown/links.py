"""What a link or an image may point at, and how it is shown."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from urllib.parse import unquote

ResolveFile = Callable[[str], str | None]

CITATION = "citation:"
_WEB = re.compile(r"https?://(?:[^/?#]*@)?([^/?#]+)", re.IGNORECASE)
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:|//|#|$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Source:
    """A cited page."""

    title: str
    url: str
    count: int = 1


def web_host(url: str) -> str | None:
    match = _WEB.match(url)
    return match[1].lower() if match else None


def site_of(url: str) -> str:
    return (web_host(url) or "").removeprefix("www.")


def file_path(url: str) -> str | None:
    """The path that a target names, unless it is a URL."""
    url = url.removeprefix("sandbox:")
    return None if _SCHEME.match(url) else unquote(url)


def is_external(url: str) -> bool:
    return web_host(url) is not None or url.lower().startswith("mailto:")


def anchor(url: str, style: str = "", title: str = "") -> str:
    extra = (f' class="{style}"' if style else "") + _title(title)
    return f'<a href="{escape(url)}"{extra} target="_blank" rel="noopener noreferrer">'


def citation(label: str, url: str) -> Source | None:
    if web_host(url) is None or not label.lower().startswith(CITATION):
        return None
    title = label[len(CITATION) :].strip()
    return Source(site_of(url) if title.lower() in ("", "source", "来源") else title, url)


def badge(source: Source) -> str:
    return f"{anchor(source.url, 'cite', source.title)}{escape(source.title)}</a>"


def refused_target(target: str, title: str, label: str) -> str:
    """A target that cannot be linked is written out."""
    words = " ".join(each for each in (unquote(target), title) if each and each != label)
    return f" <small>({escape(words)})</small>" if words else ""


def local_image(url: str, alt: str, title: str) -> str:
    return f'<img src="{escape(url)}" alt="{escape(alt)}"{_title(title)} loading="lazy">'


def image_placeholder(url: str, alt: str, title: str, within_link: bool) -> str:
    """Loading a remote image would tell its host whatever the model put in the URL."""
    host = web_host(url)
    place = host or file_path(url)
    label = f"{escape(alt)} <small>{escape(place)}</small>" if place else escape(alt)
    if host and not within_link:
        return f"{anchor(url, 'picture', title)}{label}</a>"
    return f'<span class="picture"{_title(title)}>{label}</span>'


def _title(title: str) -> str:
    return f' title="{escape(title)}"' if title else ""
