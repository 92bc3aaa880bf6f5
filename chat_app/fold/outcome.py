"""How a run ended. The backend's status alone does not say: it calls some answered runs errors."""

from typing import Literal

from chat_app.fold import events as ev
from chat_app.fold.messages import Failure, Prompt, Usage, Value
from chat_app.fold.turn import Turn, has_text

RecordStatus = Literal["active", "success", "error", "cancelled", "timeout"]

RESTARTED = Failure("backend_restarted", "The backend restarted while this run was going.")
TIMED_OUT = Failure("timeout", "The run took longer than the backend allows.")
UNEXPLAINED = Failure("error", "The backend reported an error and gave no reason. Its own log may say more.")


class RunRecord(Value, frozen=True):
    """A run as the backend lists it."""

    id: str
    status: RecordStatus
    stop_reason: str = ""
    prompt: Prompt | None = None
    replaces: tuple[str, ...] = ()
    usage: Usage = Usage()
    created_at: float = 0


def ending(turn: Turn, record: RunRecord) -> ev.Ending:
    last = turn.last_reply
    stored = last if last and last.stored else None
    if record.status == "cancelled":
        return ev.RunStopped()
    if failure := (stored and stored.failure) or turn.failure:
        return ev.RunFailed(failure)
    if record.status == "timeout":
        return ev.RunFailed(TIMED_OUT)
    if turn.interrupts or (stored and any(call.result and call.result.question for call in stored.calls)):
        return ev.RunWaiting()
    if record.status == "success" or (stored and has_text(stored) and not stored.calls):
        return ev.RunSucceeded(record.stop_reason if record.stop_reason.endswith("_capped") else "")
    return ev.RunFailed(RESTARTED if record.stop_reason == "orphan_recovered" else UNEXPLAINED)
