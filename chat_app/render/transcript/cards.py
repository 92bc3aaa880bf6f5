"""Rows for subtasks and questions."""

from collections.abc import Collection

from msgspec.structs import replace

from chat_app.fold.messages import Call, Prompt, Question, StepStatus, Subtask
from chat_app.fold.subtasks import UNFINISHED
from chat_app.fold.text import PAGE, paged
from chat_app.render import units
from chat_app.render.files.paths import FileUrls
from chat_app.render.markdown import render_markdown
from chat_app.render.rows import Choice, FormField, QuestionRow, SubtaskLine, SubtaskRow
from chat_app.render.tools import DETAIL_PAGES, argument, capped, step_of, summary
from chat_app.render.transcript.failures import readable
from chat_app.render.transcript.prose import Prose

MAX_LINE_CHARS = 2000
RESULT = "/result"  # after a card's key, names the text of its result


def subtask_row(
    key: str, call: Call, card: Subtask, opened: Collection[str], show_details: bool, result: Prose
) -> SubtaskRow:
    is_open, going = key in opened, card.status in UNFINISHED
    outcome = card.outcome[: DETAIL_PAGES * PAGE]
    prompt = call.args.get("prompt") or call.args.get("description", ())
    brief = readable(outcome) if card.status == "failed" else outcome.replace("**", "")
    current, target = ("", "") if is_open else _current(card) if going else (summary(brief), "")
    return SubtaskRow(
        key,
        "subtask",
        "subtask",
        title=summary(argument(call, "description", "prompt")),
        status=card.status,
        current=current,
        target=target,
        model=card.model,
        tokens=units.count(card.usage.total) if card.usage.total else "",
        started_at=card.started_at if card.status == "running" else 0,
        duration=units.duration(card.ended_at - card.started_at) if card.ended_at and card.started_at else "",
        open=is_open,
        prompt=capped("", prompt).text if is_open and show_details else "",
        lines=_lines(key, card, opened, show_details) if is_open else (),
        blocks=tuple(result.update(paged(outcome), complete=True).blocks) if is_open else (),
    )


def question_row(key: str, question: Question, reply: Prompt | None, answerable: bool, urls: FileUrls) -> QuestionRow:
    """`reply` is the prompt that came next. If it is an ordinary message, its own bubble shows it."""
    text = "\n\n".join(part for part in (question.context, question.text) if part)
    fields = tuple(
        FormField(each.name, each.label, each.kind, each.required, tuple(Choice(o.id, o.label) for o in each.options))
        for each in question.fields
    )
    return QuestionRow(
        key,
        "question",
        "question",
        id=question.id,
        blocks=tuple(render_markdown(text, urls.resolve)),
        choices=tuple(Choice(option.id, option.label) for option in question.options),
        fields=fields,
        takes_text=question.takes_text,
        answerable=answerable,
        answer=reply.text.partition("\n[values: ")[0] if reply and reply.answers == question.id else "",
    )


def _current(card: Subtask) -> tuple[str, str]:
    for step in reversed(card.steps):
        if step.calls:
            line = step_of("", step.calls[-1], "running", (), show_details=False)
            return line.label, line.target
        if step.text:
            return summary(step.text), ""
    return "Starting…" if card.status == "running" else "", ""


def _lines(key: str, card: Subtask, opened: Collection[str], show_details: bool) -> tuple[SubtaskLine, ...]:
    lines: list[SubtaskLine] = []
    for position, step in enumerate(card.steps):
        if step.text.strip():
            lines.append(SubtaskLine(step.text.strip()[:MAX_LINE_CHARS], None))
        for number, call in enumerate(_with_results(card, position)):
            status: StepStatus = "running" if card.status in UNFINISHED else "stopped"
            if call.result:
                status = "succeeded" if call.result.ok else "failed"
            lines.append(SubtaskLine("", step_of(f"{key}/{step.index}.{number}", call, status, opened, show_details)))
    return tuple(lines)


def _with_results(card: Subtask, position: int) -> list[Call]:
    """Results follow their calls. Stored steps have lost their call ids, and there only the order is left."""
    calls = card.steps[position].calls
    results = [step for step in card.steps[position + 1 : position + 1 + len(calls)] if step.result]
    by_id = {step.call_id: step.result for step in results}
    if all(call.id for call in calls) and all(by_id):
        return [replace(call, result=by_id.get(call.id)) for call in calls]
    padded = [step.result for step in results] + [None] * len(calls)
    return [replace(call, result=result) for call, result in zip(calls, padded, strict=False)]
