"""The rows that end a turn and say truthfully how it stands."""

from chat_app.fold.outcome import NO_ANSWER
from chat_app.fold.turn import Turn
from chat_app.render import units
from chat_app.render.rows import FooterRow, NoticeRow, Row
from chat_app.render.transcript.edits import told_by_calls
from chat_app.render.transcript.failures import MAX_REASON_CHARS, readable

CUT_SHORT = {
    "loop_capped": "The backend ended the run because the agent kept repeating itself.",
    "token_capped": "The backend ended the run at its token budget.",
    "safety_capped": "The model's safety filter ended the answer.",
    "model_length_capped": "The answer reached the model's length limit.",
    "subagent_limit_capped": "The run reached its limit of subtasks.",
}
NOT_STORED = "It is not under “messages” in the graph's state, so only Threadfold's log has it."
LINKS = {
    "reconnecting": ("Reconnecting to the backend…", "This chat will catch up when it answers again."),
    "polling": ("Live updates are not available", "The run goes on. Each step shows once the backend has stored it."),
}


def notice_rows(turn: Turn, last: bool) -> list[Row]:
    if not (notice := _notice(turn)):
        return []
    tone, title, text = notice
    retry = last and turn.status in ("failed", "stopped", "cut_short") and turn.prompt is not None
    can_continue = last and turn.status == "cut_short"
    return [NoticeRow(f"n:{_key(turn)}", "notice", "notice", tone, title, text[:MAX_REASON_CHARS], retry, can_continue)]


def _key(turn: Turn) -> str:
    return turn.prompt.id if turn.prompt and not turn.seq else turn.key


def _notice(turn: Turn) -> tuple[str, str, str] | None:
    if turn.active:
        if turn.link in LINKS:
            return "warning", *LINKS[turn.link]
        return ("warning", "Trying the model again…", turn.retrying) if turn.retrying else None
    if turn.status == "failed" and turn.failure:
        title = "The run ended with no answer" if turn.failure.kind == NO_ANSWER.kind else "The run failed"
        return "error", title, readable(turn.failure.message)
    if turn.status == "stopped":
        return "plain", "Stopped", "The answer above is incomplete." if turn.drafts() and turn.final_answer() else ""
    if turn.status == "cut_short":
        return "warning", "The run was cut short", CUT_SHORT.get(turn.stop_reason, turn.stop_reason)
    if turn.status == "succeeded" and (answer := turn.final_answer()) and not answer.stored:
        return "warning", "The agent did not store this answer", NOT_STORED
    return None


def footer_row(turn: Turn, last: bool) -> FooterRow:
    return FooterRow(
        f"e:{_key(turn)}",
        "footer",
        "",
        turn=turn.key,
        run_id=turn.run_id,
        has_run=bool(turn.run_id) and not (turn.last_reply and turn.last_reply.copied),
        status=turn.status,
        started_at=turn.started_at or (turn.prompt.at if turn.prompt else 0),
        duration=units.duration(turn.seconds),
        tokens=units.count(turn.usage.total) if turn.usage.total else "",
        spent=units.spent(turn.usage),
        has_answer=turn.final_answer() is not None,
        logged=turn.seq > 0,
        edits=None if turn.active else told_by_calls(turn),
        last=last,
    )
