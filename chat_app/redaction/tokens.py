"""Providers' tokens, known by their shape. The rules are Kingfisher's, and scanning never uses the network."""

import re
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from kingfisher_sdk import Scanner

from chat_app.redaction.match import Match

# Each word is scanned alone, so that what a rule finds does not depend on where a stream was cut.
_WORD = re.compile(r"(?<![\w./:+=~-])[\w./:+=~-]{20,}", re.ASCII)
_GENERATED = re.compile(r"[0-9A-Z]")
# No token is longer. A longer word is data, such as a picture in base64.
MAX_WORD_CHARS = 4096


@cache
def load_token_rules() -> Future[Scanner]:
    """In the background: it takes 0.4 s, or 5 s the first time, before Kingfisher has cached the compiled rules."""
    pool = ThreadPoolExecutor(1)
    scanner = pool.submit(Scanner, base64=False)
    pool.shutdown(wait=False)
    return scanner


def tokens(text: str) -> Iterator[Match]:
    for found in _WORD.finditer(text):
        word = found[0].rstrip(".:")  # the end of a sentence
        if len(word) > MAX_WORD_CHARS or not _GENERATED.search(word):
            continue
        for secret in {each.secret for each in load_token_rules().result().scan(word) if each.visible}:
            for place in re.finditer(rf"{re.escape(secret)}[\w-]*", word):
                yield Match(*found.span(), (found.start() + place.start(), found.start() + place.end()))
