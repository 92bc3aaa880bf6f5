"""How a run ended, decided here and nowhere else. The backend's status alone does not say."""

from typing import Literal

from msgspec.structs import replace

from chat_app.fold import events as ev
from chat_app.fold.messages import Failure, Prompt, Usage, Value
from chat_app.fold.reducer import ended
from chat_app.fold.text import Text
from chat_app.fold.turn import PRESENT_TOOL, Turn

# "lost" is our own finding: the backend denies knowing the run.
RecordStatus = Literal["active", "success", "error", "cancelled", "timeout", "lost"]

RESTARTED = Failure("backend_restarted", "The backend restarted while this run was going.")
SHUT_DOWN = Failure("backend_shut_down", "The backend shut down while this run was going.")
LOST = Failure("lost", "The backend no longer knows this run. It may have restarted.")
TIMED_OUT = Failure("timeout", "The run took longer than the backend allows.")
UNEXPLAINED = Failure("error", "The backend reported an error and gave no reason. Its own log may say more.")
NO_ANSWER = Failure("no_answer", "")


class RunRecord(Value, frozen=True):
    """A run as the backend lists it."""

    id: str
    status: RecordStatus
    stop_reason: str = ""  # set if one of the backend's caps ended it
    prompt: Prompt | None = None
    replaces: tuple[str, ...] = ()
    usage: Usage = Usage()
    created_at: float = 0
    seconds: float | None = None
    edits: tuple[dict[str, Text], ...] = ()  # the arguments of each call that its input edited
    failure: Failure | None = None  # where the record gives a cause
    may_have_answered: bool = False  # some backends report an error for a fully answered run too
    may_roll_back: bool = True  # whether what it replaces can come back if it does not succeed
    joinable: bool = True  # false if leaving the run's stream could cancel it


def ending(turn: Turn, record: RunRecord) -> ev.Ending:
    return replace(_verdict(turn, record), seconds=record.seconds)


def reconsidered(turn: Turn, record: RunRecord | None) -> Turn:
    """A logged turn that the backend called a success, judged again now that its stored messages have joined it."""
    if record and record.seconds is not None:
        turn = replace(turn, seconds=record.seconds)
    if turn.status not in ("succeeded", "cut_short") and not (turn.failure and turn.failure.kind == NO_ANSWER.kind):
        return turn
    return ended(turn, ending(turn, RunRecord(turn.run_id, "success", turn.stop_reason)))


def is_refuted(turn: Turn, record: RunRecord) -> bool:
    """Whether the backend's record shows that we settled the run wrongly, so that it has to be read again."""
    if turn.status == "stopped":
        return record.status == "success"
    if turn.status != "failed" or record.status == "lost":
        return False
    return turn.failure == LOST or (turn.failure in (RESTARTED, UNEXPLAINED) and record.status != "error")


def _verdict(turn: Turn, record: RunRecord) -> ev.Ending:
    last = turn.last_reply
    if record.status == "cancelled":
        return ev.RunFailed(SHUT_DOWN) if turn.failure == SHUT_DOWN else ev.RunStopped()
    if last and last.failure:
        return ev.RunFailed(last.failure)
    if record.status != "success" and not _answered_anyway(turn, record):
        return ev.RunFailed(turn.failure or _cause(record))
    if turn.interrupts or turn.question():
        return ev.RunWaiting()
    if reason := record.stop_reason or (last and last.stop_reason):
        return ev.RunSucceeded(reason)
    return ev.RunSucceeded() if _has_result(turn, record) else ev.RunFailed(turn.failure or NO_ANSWER)


def _answered_anyway(turn: Turn, record: RunRecord) -> bool:
    if turn.failure or not record.may_have_answered or record.status == "timeout":
        return False
    last = turn.last_reply
    return bool(turn.question() or (last and last.stored and not last.calls and _has_result(turn, record)))


def _cause(record: RunRecord) -> Failure:
    return record.failure or {"timeout": TIMED_OUT, "lost": LOST}.get(record.status, UNEXPLAINED)


def _has_result(turn: Turn, record: RunRecord) -> bool:
    spoken = [reply for reply in turn.replies() if not reply.injected]
    if not spoken:
        # A graph may have nothing left to do once it has its answer or its approval.
        return any(prompt and prompt.answers for prompt in (turn.prompt, record.prompt))
    done = [call for reply in spoken for call in reply.calls if call.result and call.result.ok]
    ends_on_a_tool = bool(spoken[-1].calls) and all(call.result and call.result.ok for call in spoken[-1].calls)
    has_files = any(call.tool == PRESENT_TOOL for call in done)
    return ends_on_a_tool or has_files or replace(turn, status="succeeded").final_answer() is not None
