"""A whole thread as one plain HTML page, made from the rows that the transcript shows."""

import re
from collections.abc import Callable, Iterable, Sequence
from html import escape

from chat_app.fold.turn import Turn
from chat_app.languages import ENGLISH, Language
from chat_app.render import rows
from chat_app.render.markdown.anchors import with_ids
from chat_app.render.transcript.approvals import MADE, ApprovalRow
from chat_app.render.transcript.pictures import PicturesRow
from chat_app.render.transcript.turns import RenderOptions, Setting, TurnRows

STYLESHEETS = ("base", "markdown", "reading")
# Without a script these buttons would do nothing.
COPY_BUTTON = re.compile(r'<div class="bar"><button[^>]*></button></div>|<button[^>]*></button>')

Translate = Callable[[str], str]


def reading_page(
    title: str, turns: Sequence[Turn], options: RenderOptions, language: Language = ENGLISH, theme: str = ""
) -> str:
    t = language.t
    base, title = escape(options.urls.base_path), escape(title or t("New chat"))
    sheets = "".join(f'<link rel="stylesheet" href="{base}/{name}.css">' for name in STYLESHEETS)
    next_prompts = [*(turn.prompt for turn in turns[1:]), None]
    sections = (
        "".join(_row(row, t) for row in TurnRows(options).update(turn, Setting(False, next_prompt, folds=False)))
        for turn, next_prompt in zip(turns, next_prompts, strict=False)
    )
    return (
        f'<!doctype html><html lang="{language.tag}" data-theme="{theme}"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<title>{title}</title><link rel="icon" href="{base}/favicon.svg">{sheets}</head><body class="reading">'
        f'<nav><a href="{base}/chat/{escape(options.urls.thread_id)}">{t("Back to the chat")}</a></nav>'
        f"<main><h1>{title}</h1>{''.join(f'<section>{section}</section>' for section in sections)}</main></body></html>"
    )


def _row(row: rows.Row, t: Translate) -> str:
    match row:
        case rows.UserRow():
            return _asked(row.text, t, row.files)
        case rows.TextRow():
            return with_ids(_markup(row.blocks, t), row.key.rpartition(":")[0])
        case rows.StepRow(step=step):
            return _aside(t(step.label), step.target, t(step.error))
        case rows.SubtaskRow():
            return _aside(t("Subtask"), row.title, t(row.current), row.target)
        case rows.NoticeRow():
            return _aside(t(row.title), t(row.text))
        case rows.FilesRow():
            return _files(row.files)
        case rows.SourcesRow():
            return _aside(t("Sources")) + _list(_link(link.title, link.url) for link in row.links)
        case rows.QuestionRow():
            answer = _asked(row.answer, t) if row.answer else ""
            return _markup(row.blocks, t) + _list(escape(each.label) for each in (*row.choices, *row.fields)) + answer
        case ApprovalRow():
            return "".join(
                _markup(ask.blocks, t)
                + _aside(t("Approval"), ask.tool, ask.target, t(MADE.get(ask.decision, "")), ask.decision_text)
                for ask in row.asks
            )
        case PicturesRow():
            return _markup([f'<p><img src="{escape(url)}" alt="{t("Image")}"></p>' for url in row.urls if url], t)
        case rows.FooterRow(status="running" | "stopping"):
            return _aside(t("This run was still going when the page was made."))
    return ""


def _asked(text: str, t: Translate, files: Iterable[rows.FileLink] = ()) -> str:
    return f'<div class="asked"><h2>{t("You")}</h2><p>{escape(text)}</p>{_files(files)}</div>'


def _markup(blocks: Sequence[str], t: Translate) -> str:
    html = COPY_BUTTON.sub("", "".join(blocks))
    html = html.replace("disabled checked>", f'disabled checked aria-label="{t("Done")}">')
    html = html.replace("disabled>", f'disabled aria-label="{t("Not done")}">')
    return f'<div class="md">{html}</div>'


def _aside(*parts: str) -> str:
    return f'<p class="aside">{escape(" · ".join(filter(None, parts)))}</p>'


def _files(files: Iterable[rows.FileLink]) -> str:
    return _list(_link(file.name, file.url) for file in files)


def _link(words: str, url: str) -> str:
    return f'<a href="{escape(url)}" rel="noreferrer">{escape(words or url)}</a>' if url else escape(words)


def _list(items: Iterable[str]) -> str:
    html = "".join(f"<li>{item}</li>" for item in items)
    return f'<ul class="aside">{html}</ul>' if html else ""
