"""A whole thread as one plain HTML page, made from the rows that the transcript shows."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from chat_app.fold.turn import Turn
from chat_app.render import rows
from chat_app.render.approvals import ApprovalRow
from chat_app.render.pictures import PicturesRow
from chat_app.render.turns import Look, Setting, TurnRows

STYLESHEETS = ("base", "markdown", "reading")
# Without a script these buttons would do nothing.
COPY_BUTTON = re.compile(r"<button[^>]*></button>")


def reading_page(title: str, turns: Sequence[Turn], look: Look) -> str:
    base, title = escape(look.urls.base_path), escape(title or "New chat")
    sheets = "".join(f'<link rel="stylesheet" href="{base}/{name}.css">' for name in STYLESHEETS)
    next_prompts = [*(turn.prompt for turn in turns[1:]), None]
    sections = (
        "".join(map(_row, TurnRows(look).update(turn, Setting(False, next_prompt))))
        for turn, next_prompt in zip(turns, next_prompts, strict=False)
    )
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<title>{title}</title><link rel="icon" href="{base}/favicon.svg">{sheets}</head><body class="reading">'
        f'<nav><a href="{base}/chat/{escape(look.urls.thread_id)}">Back to the chat</a></nav>'
        f"<main><h1>{title}</h1>{''.join(f'<section>{section}</section>' for section in sections)}</main></body></html>"
    )


def _row(row: rows.Row) -> str:
    match row:
        case rows.UserRow():
            return _asked(row.text, row.files)
        case rows.TextRow():
            return _markup(row.blocks)
        case rows.StepRow(step=step):
            return _aside(step.label, step.target, step.error)
        case rows.SubtaskRow():
            return _aside("Subtask", row.title, row.current)
        case rows.NoticeRow():
            return _aside(row.title, row.text)
        case rows.FilesRow():
            return _files(row.files)
        case rows.SourcesRow():
            return _aside("Sources") + _list(_link(link.title, link.url) for link in row.links)
        case rows.QuestionRow():
            answer = _asked(row.answer) if row.answer else ""
            return _markup(row.blocks) + _list(escape(each.label) for each in (*row.choices, *row.fields)) + answer
        case ApprovalRow():
            return "".join(
                _markup(ask.blocks) + _aside("Approval", ask.tool, ask.target, ask.decision, ask.decision_text)
                for ask in row.asks
            )
        case PicturesRow():
            return _markup([f'<p><img src="{escape(url)}" alt="Image"></p>' for url in row.urls if url])
        case rows.FooterRow(status="running" | "stopping"):
            return _aside("This run was still going when the page was made.")
    return ""


def _asked(text: str, files: Iterable[rows.FileLink] = ()) -> str:
    return f'<div class="asked"><h2>You</h2><p>{escape(text)}</p>{_files(files)}</div>'


def _markup(blocks: Sequence[str]) -> str:
    html = COPY_BUTTON.sub("", "".join(blocks))
    html = html.replace("disabled checked>", 'disabled checked aria-label="Done">')
    html = html.replace("disabled>", 'disabled aria-label="Not done">')
    return f'<div class="md">{html}</div>'


def _aside(*parts: str) -> str:
    return f'<p class="aside">{escape(" · ".join(filter(None, parts)))}</p>'


def _files(files: Iterable[rows.FileLink]) -> str:
    return _list(_link(file.name, file.url) for file in files)


def _link(words: str, url: str) -> str:
    return f'<a href="{escape(url)}" rel="noreferrer">{escape(words or url)}</a>'


def _list(items: Iterable[str]) -> str:
    html = "".join(f"<li>{item}</li>" for item in items)
    return f'<ul class="aside">{html}</ul>' if html else ""
