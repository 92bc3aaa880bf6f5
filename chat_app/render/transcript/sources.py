"""The list of sources under an answer."""

from collections.abc import Sequence
from dataclasses import replace

from chat_app.fold.messages import Citation
from chat_app.render.markdown.links import site_of
from chat_app.render.rows import Link


def source_links(citations: Sequence[Citation], in_text: Sequence[Link]) -> tuple[Link, ...]:
    """The provider's citations come first, since a `[1]` in the text counts those. A document has no URL."""
    links: dict[str, Link] = {}
    for each in citations:
        site = site_of(each.url)
        link = Link(each.title or site or each.url, each.url if site else "", site)
        known = links.get(key := link.url or link.title)
        links[key] = replace(known, count=known.count + 1) if known else link
    # A link in the text to an annotated page is the same citation again.
    return (*links.values(), *(link for link in in_text if link.url not in links))
