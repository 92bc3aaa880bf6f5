"""The vocabulary of a run. These are stored in the run log and in exports, so their fields are a format."""

from chat_app.fold.messages import Failure, Interrupt, Message, Prompt, Result, Subtask, ThreadValues, Value
from chat_app.fold.text import Text
from chat_app.fold.turn import Link


class Body(Value, frozen=True, tag=True, tag_field="kind"):
    pass


class RunStarted(Body, frozen=True):
    baseline: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    earlier_answer: Text = ()
    aside: tuple[str, ...] = ()  # as in the checkpoint


class RunReopened(Body, frozen=True):
    """The backend's record has shown our ending to be wrong."""

    baseline: tuple[str, ...] = ()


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


class MessagesRetracted(Body, frozen=True):
    message_ids: tuple[str, ...]


class Snapshot(Body, frozen=True):
    """What stored state holds that the run did not. `order` names each new message and its known neighbours."""

    order: tuple[str, ...]
    messages: tuple[Message, ...]


class OrderStored(Body, frozen=True):
    """State holds these replies in another order than they came in, as it does those of parallel branches."""

    order: tuple[str, ...]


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


class RunEnded(Body, frozen=True, kw_only=True):
    seconds: float | None = None  # how long it took by the backend's clock


class RunSucceeded(RunEnded, frozen=True):
    """With a `stop_reason`, it was cut short."""

    stop_reason: str = ""


class RunWaiting(RunEnded, frozen=True):
    pass


class RunStopped(RunEnded, frozen=True):
    pass


class RunFailed(RunEnded, frozen=True):
    failure: Failure


Ending = RunSucceeded | RunWaiting | RunStopped | RunFailed
Change = (
    RunStarted
    | RunReopened
    | UserMessageCreated
    | MessageDelta
    | CallStarted
    | ArgumentDelta
    | CallFinished
    | MessageStored
    | MessagesRetracted
    | Snapshot
    | OrderStored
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
