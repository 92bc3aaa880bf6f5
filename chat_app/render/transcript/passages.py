"""Where a phrase stands in a thread's rows. components/js/highlight.js finds it in the page by the same rules."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from chat_app.fold.turn import Turn
from chat_app.render.rows import QuestionRow, Row, TextRow, UserRow
from chat_app.render.transcript.turns import RenderOptions, Setting, TurnRows
from chat_app.render.words import MAX_QUERY_CHARS

MOST_WORDS = 20
# Our own HTML, in which every "<" of the text is escaped.
NOT_TEXT = re.compile(r'<div class="code diagram">.*?</pre>|<div class="bar">.*?</div>|<math.*?</math>', re.DOTALL)
LINE_START = re.compile(r"<(?:p|li|td|th|h[1-6]|pre|br)\b[^>]*>")
TAG = re.compile(r"<[^>]*>")


@dataclass(frozen=True)
class Passage:
    """The words of one row. The row is shown once the thread is shown back to the message `anchor`."""

    anchor: str
    row: str
    text: str


class Passages:
    """Renders each turn once."""

    def __init__(self, options: RenderOptions) -> None:
        self._options = options
        self._known: dict[str, tuple[Turn, list[Passage]]] = {}

    def of(self, turn: Turn) -> list[Passage]:
        known = self._known.get(turn.key)
        if not known or known[0] != turn:
            rows = TurnRows(self._options).update(turn, Setting(False, None))
            passages = [Passage(turn.order[0], row.key, text) for row in rows if (text := _text_of(row))]
            known = self._known[turn.key] = (turn, passages)
        return known[1]

    def matches(self, turns: Sequence[Turn], phrase: str) -> Iterator[tuple[Passage, int]]:
        """Each passage that holds the phrase, and how often. The last comes first."""
        pattern = _pattern(phrase)
        for passage in (each for turn in reversed(turns) for each in reversed(self.of(turn))):
            if count := len(pattern.findall(passage.text)):
                yield passage, count

    def best_row(self, turn: Turn, message_id: str, words: Sequence[str]) -> str:
        """The message's row that holds most of `words`. If it has no row of its own, one of its turn's."""
        passages = self.of(turn)
        own = [each for each in passages if f"{each.row}:".startswith((f"u:{message_id}:", f"t:{message_id}:"))]

        def score(passage: Passage) -> int:
            return sum(len(word) for word in words[:MOST_WORDS] if _pattern(word).search(passage.text))

        return max(own or passages, key=score).row if passages else ""


def _pattern(phrase: str) -> re.Pattern[str]:
    return re.compile(r"\s+".join(map(re.escape, phrase[:MAX_QUERY_CHARS].split())) or "(?!)", re.IGNORECASE)


def _text_of(row: Row) -> str:
    if isinstance(row, TextRow | QuestionRow):
        return html.unescape(TAG.sub("", LINE_START.sub("\n", NOT_TEXT.sub("", "".join(row.blocks)))))
    return row.text if isinstance(row, UserRow) else ""
