"""What requests may carry. Other fields of the dialect are accepted and ignored."""

import uuid
from typing import Annotated, Literal

from langchain_core.messages import HumanMessage
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from .wire import Json, now

THREAD_ID = r"^[A-Za-z0-9_-]{1,64}$"
Position = Annotated[int, Field(ge=0, lt=2**62)]
StreamMode = Literal["messages-tuple", "values", "updates", "custom"]


class ThreadPatch(BaseModel):
    metadata: Json = {}


class NewThread(ThreadPatch):
    thread_id: Annotated[str, Field(pattern=THREAD_ID)] | None = None


class Search(BaseModel):
    metadata: Json = {}
    status: str | None = None
    limit: int = Field(default=100, ge=1, le=1000)
    offset: Position = 0


class Title(BaseModel):
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Rename(BaseModel):
    values: Title


class HistoryQuery(BaseModel):
    limit: int = Field(default=50, ge=1, le=200)
    before_seq: Position | None = None


class EventsQuery(BaseModel):
    event_types: str = ""
    task_id: str | None = None
    after_seq: Position = 0
    limit: int = Field(default=500, ge=1, le=2000)


class CancelQuery(BaseModel):
    action: Literal["interrupt"] = "interrupt"
    wait: bool = False


class Attachment(BaseModel):
    model_config = ConfigDict(extra="allow")
    filename: str


class MessageExtras(BaseModel):
    model_config = ConfigDict(extra="allow")
    files: list[Attachment] = []


class TextBlock(BaseModel):
    type: Literal["text"]
    text: str


class UserMessage(BaseModel):
    type: Literal["human"] = "human"
    id: str | None = None
    content: str | list[TextBlock]
    additional_kwargs: MessageExtras = MessageExtras()

    def stamped(self, run_id: str) -> HumanMessage:
        return HumanMessage(
            self.model_dump()["content"],
            id=self.id or str(uuid.uuid4()),
            name="user-input",
            additional_kwargs=self.additional_kwargs.model_dump(exclude_unset=True)
            | {"run_id": run_id, "timestamp": now()},
        )


class RunInput(BaseModel):
    messages: tuple[UserMessage]


class RunConfig(BaseModel):
    recursion_limit: int = Field(default=1000, ge=1, le=10_000)


class RunOptions(BaseModel):
    is_plan_mode: bool = True
    subagent_enabled: bool = True


class NewRun(BaseModel):
    input: RunInput
    metadata: Json | None = None
    config: RunConfig = RunConfig()
    context: RunOptions = RunOptions()
    stream_mode: StreamMode | list[StreamMode] = "values"
    multitask_strategy: Literal["reject"] = "reject"

    @property
    def graph_modes(self) -> set[str]:
        """The stream modes as LangGraph names them, which are also the names of their frames."""
        modes = [self.stream_mode] if isinstance(self.stream_mode, str) else self.stream_mode
        return {mode.removesuffix("-tuple") for mode in modes}


class Regenerate(BaseModel):
    message_id: str


class Edit(BaseModel):
    human_message_id: str
    replacement_text: Annotated[str, Field(pattern=r"\S")]


class SaveFile(BaseModel):
    content: str
    expected_sha256: str
