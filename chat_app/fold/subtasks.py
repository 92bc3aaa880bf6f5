"""Subtask cards. Every update is partial, and none can undo a newer one."""

from msgspec.structs import replace

from chat_app.fold.messages import Call, Reply, StepStatus, Subtask, SubtaskStep
from chat_app.fold.turn import Turn

TASK_TOOL = "task"
UNFINISHED: tuple[StepStatus, ...] = ("queued", "running", "waiting")


def updated(card: Subtask, update: Subtask, at: float = 0) -> Subtask:
    finished = card.status not in UNFINISHED
    status = card.status if finished or update.status == "queued" else update.status
    steps = {step.index: step for step in (*update.steps, *card.steps)}
    return Subtask(
        status=status,
        model=card.model or update.model,
        usage=max(card.usage, update.usage, key=lambda usage: usage.total),
        outcome=card.outcome or update.outcome,
        steps=tuple(steps[index] for index in sorted(steps)),
        started_at=card.started_at or (at if status == "running" else 0),
        ended_at=card.ended_at or (0 if status in UNFINISHED else at),
    )


def identity_of(step: SubtaskStep) -> tuple[str, ...]:
    """For steps that come without a number of their own."""
    return (step.call_id, step.text, *(call.id for call in step.calls))


def call_status(turn: Turn, reply: Reply, call: Call) -> StepStatus:
    if call.result:
        return "succeeded" if call.result.ok else "failed"
    if turn.active:
        return "running" if reply.stored else "queued"
    return turn.paused_calls if turn.status == "waiting" else "stopped"


def card_of(turn: Turn, reply: Reply, call: Call, backfill: tuple[SubtaskStep, ...] = ()) -> Subtask:
    """The card as it shows: live updates, closed by the call's result or by the end of the run."""
    card = updated(turn.subtasks.get(call.id, Subtask()), Subtask(steps=backfill))
    status = call_status(turn, reply, call)
    if call.result:
        card = updated(card, call.result.subtask or Subtask(status=status, outcome=call.result.text))
    elif not turn.active:
        card = updated(card, Subtask(status=status))
    last = card.steps[-1] if card.steps else None
    if last and card.status not in (*UNFINISHED, "stopped", "timed_out") and not last.calls and not last.result:
        # The subagent's last words are its result, which may also have been stored only in brief.
        longer = max(card.outcome, last.text, key=len) if card.status == "succeeded" else card.outcome
        return replace(card, steps=card.steps[:-1], outcome=longer or last.text)
    return card
