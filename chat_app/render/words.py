"""Text as search terms. Both databases index these, so they find the same things."""

import re
import unicodedata
from dataclasses import dataclass

# Scripts without spaces between words: Thai, kana, Han and Hangul (whose particles join the word).
UNSPACED = "\u0e01-\u0e5b\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003134f"
TOKEN = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)|(\S)")
MAX_WORD_CHARS = 64
MAX_QUERY_CHARS = 200
SNIPPET_BEFORE, SNIPPET_CHARS = 24, 170


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", chr(code)))
        forms = (unicodedata.normalize("NFC", bare).casefold(), chr(code).lower(), chr(code))
        return self.setdefault(code, next(form for form in forms if len(form) == 1))


_folding = _Folding()


def folded(text: str) -> str:
    """Without case, accents or full-width forms. Each character stays one, so positions carry over."""
    return text.translate(_folding)


def cleaned(text: str) -> str:
    """Without what a database refuses to store."""
    return unicodedata.normalize("NFC", re.sub("[\0\ud800-\udfff]", " ", text))


def terms_of(text: str) -> set[str]:
    terms: set[str] = set()
    for run, word, symbol in set(TOKEN.findall(folded(text))):
        terms.update([*run, *_pairs(run)] if run else [word[:MAX_WORD_CHARS] or _spelled(symbol)])
    return terms


@dataclass(frozen=True)
class Piece:
    text: str
    marked: bool


class Query:
    def __init__(self, typed: str) -> None:
        text = folded(cleaned(typed[:MAX_QUERY_CHARS]))
        tokens = TOKEN.findall(text)
        self.phrase = " ".join(text.split())
        self.symbols = {_spelled(symbol) for _, _, symbol in tokens if symbol}
        self.words = {term for run, word, _ in tokens for term in _pairs(run) or [run or word[:MAX_WORD_CHARS]]} - {""}
        # The word that is still being typed. One letter would match nearly everything.
        last = tokens[-1][1][:MAX_WORD_CHARS] if tokens else ""
        self.prefix = last if len(last) > 1 else ""
        self.words.discard(self.prefix)
        parts = {self.phrase, *self.phrase.split(), *(run or word for run, word, _ in tokens)} - {""}
        self._marks = re.compile("|".join(map(_at_word_start, sorted(parts, key=len, reverse=True))) or "(?!)")

    def is_quoted_in(self, text: str) -> bool:
        return self.phrase in folded(text)

    def snippet(self, text: str) -> tuple[Piece, ...]:
        """The part of `text` around its best match, with every match marked."""
        plain = folded(text)
        first = self._marks.search(plain, max(0, plain.find(self.phrase))) or self._marks.search(plain)
        at = first.start() if first else 0
        start = 0
        if at > 2 * SNIPPET_BEFORE:
            start = plain.find(" ", at - SNIPPET_BEFORE, at) + 1 or at - SNIPPET_BEFORE
        end = min(len(text), start + SNIPPET_CHARS)
        pieces, done = [Piece("…" if start else "", False)], start
        for match in self._marks.finditer(plain, start, end):
            pieces += [Piece(text[done : match.start()], False), Piece(text[match.start() : match.end()], True)]
            done = match.end()
        pieces.append(Piece(text[done:end] + ("…" if end < len(text) else ""), False))
        return tuple(piece for piece in pieces if piece.text)


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _spelled(symbol: str) -> str:
    """So that no term holds a character that is syntax to a database."""
    return f"§{ord(symbol):x}"


def _at_word_start(part: str) -> str:
    letter = rf"[^\W_{UNSPACED}]"
    return (f"(?<!{letter})" if re.match(letter, part) else "") + re.escape(part)
