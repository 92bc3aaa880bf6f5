"""Markdown and source code to safe HTML, in blocks of bounded size, as the text arrives."""

from .code import CodeStream, highlight
from .links import Source
from .stream import MarkdownStream, render_markdown

__all__ = ["CodeStream", "MarkdownStream", "Source", "highlight", "render_markdown"]
