import html
import re

from chat_app.render.markdown import MarkdownStream, render_markdown


def rendered(text, resolve_file=None):
    return "".join(render_markdown(text, resolve_file))


def visible(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def streaming(text):
    stream = MarkdownStream()
    stream.feed(text)
    return stream


def finished(text):
    stream = streaming(text)
    stream.finish()
    return stream


def frames(text, step=1):
    """The whole HTML after each chunk."""
    stream = MarkdownStream()
    for start in range(0, len(text), step):
        stream.feed(text[start : start + step])
        yield "".join(stream.blocks)
