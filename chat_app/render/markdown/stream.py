"""One Markdown document as it arrives."""

from .blocks import BlockParser
from .inline import Inline
from .lines import LineCutter
from .links import ResolveFile, Source
from .notes import Notes


class MarkdownStream:
    """The blocks after `finish` depend only on the text, not on its chunks or on when `blocks` was read.

    `resolve_file` maps the path in a link or an image to a URL of ours. One that it does not know yet is asked
    for again by `finish`.
    """

    def __init__(self, resolve_file: ResolveFile | None = None) -> None:
        self._cutter = LineCutter()
        self._notes = Notes(Inline(resolve_file))
        self._parser = BlockParser(self._notes)
        self._blocks: list[str] = []
        self._shown = 0  # How many of the parser's closed blocks are in `_blocks`.
        self._stale = False

    def feed(self, text: str) -> None:
        for line, ended in self._cutter.feed(text):
            self._parser.take(line, ended)
        self._stale = True

    def finish(self) -> None:
        for line, ended in self._cutter.finish():
            self._parser.take(line, ended)
        self._parser.finish()
        self._notes.resolve_again()
        self._shown, self._stale = 0, True

    @property
    def blocks(self) -> list[str]:
        """One list, updated in place. The open block is rendered when this is read, so read it once a frame."""
        if self._stale:
            closed, old = self._parser.page.layout.blocks, self._blocks[self._shown :]
            new = [self._notes.fill(block) for block in closed[self._shown :] + self._parser.preview(self._cutter.rest)]
            new[: len(old)] = [was if was == now else now for was, now in zip(old, new, strict=False)]
            self._blocks[self._shown :] = new
            self._shown, self._stale = len(closed), False
        return self._blocks

    @property
    def sources(self) -> list[Source]:
        """The pages cited by finished paragraphs, in the order first seen."""
        return list(self._notes.citations.values())

    def source_of(self, number: int) -> str:
        """The finished lines of the fence or table with this `data-block`; empty if there is none."""
        return "".join(self._notes.copyable.get(number, ())).removesuffix("\n")


def render_markdown(text: str, resolve_file: ResolveFile | None = None) -> list[str]:
    stream = MarkdownStream(resolve_file)
    stream.feed(text)
    stream.finish()
    return stream.blocks
