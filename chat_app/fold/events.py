"""The vocabulary of a run. These are stored in the run log and in exports, so their fields are a format."""

from chat_app.fold.messages import Failure, Interrupt, Message, Prompt, Result, Subtask, ThreadValues, Value
from chat_app.fold.turn import Link


class Body(Value, frozen=True, tag=True, tag_field="kind"):
    pass


class RunStarted(Body, frozen=True):
    baseline: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()


class UserMessageCreated(Body, frozen=True):
    prompt: Prompt


class MessageDelta(Body, frozen=True):
    message_id: str
    text: str = ""
    reasoning: str = ""


class CallStarted(Body, frozen=True):
    message_id: str
    call_id: str
    tool: str


class ArgumentDelta(Body, frozen=True):
    message_id: str
    call_id: str
    name: str
    text: str


class CallFinished(Body, frozen=True):
    call_id: str
    result: Result


class MessageStored(Body, frozen=True):
    message: Message


class Snapshot(Body, frozen=True):
    """What durable state holds that the run did not. `order` names each new message and its known neighbours."""

    order: tuple[str, ...]
    messages: tuple[Message, ...]


class SubtaskUpdated(Body, frozen=True):
    call_id: str
    update: Subtask


class ValuesChanged(Body, frozen=True):
    values: ThreadValues


class ModelRetried(Body, frozen=True):
    message: str


class ErrorReported(Body, frozen=True):
    failure: Failure


class InputRequested(Body, frozen=True):
    interrupts: tuple[Interrupt, ...]


class Gap(Body, frozen=True):
    pass


class LinkChanged(Body, frozen=True):
    link: Link


class StopRequested(Body, frozen=True):
    pass


class StopRefused(Body, frozen=True):
    pass


class RunSucceeded(Body, frozen=True):
    stop_reason: str = ""


class RunWaiting(Body, frozen=True):
    pass


class RunStopped(Body, frozen=True):
    pass


class RunFailed(Body, frozen=True):
    failure: Failure


Ending = RunSucceeded | RunWaiting | RunStopped | RunFailed
Change = (
    RunStarted
    | UserMessageCreated
    | MessageDelta
    | CallStarted
    | ArgumentDelta
    | CallFinished
    | MessageStored
    | Snapshot
    | SubtaskUpdated
    | ValuesChanged
    | ModelRetried
    | ErrorReported
    | InputRequested
    | Gap
    | LinkChanged
    | StopRequested
    | StopRefused
    | Ending
)


class Event(Value, frozen=True):
    """`run_id` and `seq` identify an event; `seq` counts from 1 without holes."""

    run_id: str
    seq: int
    at: float
    change: Change
