"""Markdown for a text that may also shrink or leap ahead, at the cost of a few pages however long it is."""

from copy import deepcopy

from chat_app.fold.text import Text, added
from chat_app.render.files.paths import FileUrls
from chat_app.render.transcript.prose import Prose

PAGES_APART = 2


class SeekableProse(Prose):
    """Keeps copies of the parser as it stood at page boundaries, and goes on from the nearest."""

    def __init__(self, urls: FileUrls) -> None:
        super().__init__(urls)
        self._marks: dict[int, Prose] = {}
        self._growing = Prose(urls)
        self._finished = Prose(urls)

    def update(self, text: Text, complete: bool) -> Prose:
        self.text = text
        if not complete:
            return self._grown(text)
        if self._finished.text != text:
            self._finished = self._grown(text).update(text, complete=True)
            self._growing = Prose(self._urls)
        return self._finished

    def _grown(self, text: Text) -> Prose:
        stops = _stops(len(text))
        marks = (self._marks.get(pages) for pages in reversed(stops))
        mark = next((mark for mark in marks if mark and mark.text == text[: len(mark.text)]), Prose(self._urls))
        if added(self._growing.text, text) is None or len(mark.text) > len(self._growing.text):
            self._growing = deepcopy(mark)
        for pages in stops:
            if pages > len(mark.text) and pages >= len(self._growing.text):
                self._marks[pages] = deepcopy(self._growing.update(text[:pages], complete=False))
        return self._growing.update(text, complete=False)


def _stops(pages: int) -> list[int]:
    """A mark is as large as the text before it, so marks thin out in a very long one."""
    stops, stop = [], PAGES_APART
    while stop < pages:
        stops.append(stop)
        stop += max(PAGES_APART, stop // 32)
    return stops
