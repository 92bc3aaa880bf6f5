"""LangChain's serialized messages and state, as both dialects send them, read into the fold's terms."""

import logging
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from chat_app.backends.http.decoding import MALFORMED, decode
from chat_app.backends.langchain.citations import citations
from chat_app.backends.langchain.content import pictures, prompt_text, result_text, text_and_reasoning
from chat_app.backends.langchain.interrupts import read_interrupt
from chat_app.backends.langchain.notices import edited_arguments, typed_text, uploads_in
from chat_app.backends.langchain.questions import masked, question_in
from chat_app.backends.langchain.stop_reasons import stop_reason
from chat_app.fold.messages import (
    Attachment,
    Call,
    Failure,
    Interrupt,
    Prompt,
    Reply,
    Result,
    StepStatus,
    Stored,
    Subtask,
    SubtaskStep,
    ThreadValues,
    Todo,
    ToolReply,
    Usage,
)
from chat_app.fold.text import Text, arguments, joined, paged, pretty
from chat_app.fold.thinking import absorb, flushed
from chat_app.redaction import Redactor

Json = dict[str, Any]
MAX_RESULT_CHARS = 200_000
SHOWN_KEY = "threadfold_shown"  # an answer with the masks that its question was shown with

_SUBTASK_STATUS: dict[str, StepStatus] = {
    "completed": "succeeded",
    "cancelled": "stopped",
    "timed_out": "timed_out",
    "polling_timed_out": "timed_out",
}
_TASK_SUCCEEDED = "Task Succeeded. Result: "
_UNREADABLE_CALL = "The model wrote arguments that are not valid JSON, so the tool did not run."

logger = logging.getLogger(__name__)


class Reader:
    """Reads as DeerFlow writes. `GraphReader` adds what any other graph may do."""

    hidden_names = frozenset({"summary", "loop_warning", "todo_reminder", "todo_completion_reminder"})
    # Whether the agent itself may write a visible message in the user's role.
    agent_writes_as_user = False

    def __init__(self, redactor: Redactor) -> None:
        self.redactor = redactor

    def listed(self, state: Json) -> list[Json]:
        """The messages in a state, or in an update to it."""
        return [raw for raw in as_list(state.get("messages")) if isinstance(raw, dict)]

    def messages(self, raws: Iterable[Json]) -> list[Stored]:
        messages: list[Stored] = []
        for raw in raws:
            if message := self.message(raw):
                messages.append(message)
            elif messages and isinstance(prompt := messages[-1], Prompt) and raw.get("type") == "system":
                # The notice of a prompt's uploads may be a message of its own.
                messages[-1] = replace(prompt, files=prompt.files or uploads_in(prompt_text(raw.get("content"))))
        return messages

    def hidden(self, raws: Iterable[Json]) -> tuple[str, ...]:
        """The ids of the system's messages and of hidden prompts."""
        unshown = (raw for raw in raws if raw.get("type") in ("system", "human") and not self.message(raw))
        return tuple(raw["id"] for raw in unshown if isinstance(raw.get("id"), str))

    def is_hidden(self, raw: Json) -> bool:
        extra = raw.get("additional_kwargs") or {}
        if raw["type"] == "human" and extra.get("human_input_response"):
            return False
        named_hidden = raw["type"] != "tool" and raw.get("name") in self.hidden_names
        # LangChain's middleware marks the prompts that it writes itself: summaries, skills, a grader's remarks.
        injected = raw["type"] == "human" and bool(extra.get("lc_source"))
        return extra.get("hide_from_ui") is True or injected or named_hidden

    def message(self, raw: Json, run_id: str = "") -> Stored | None:
        """None for a message that is hidden, of an unknown type or malformed."""
        try:
            extra = raw.get("additional_kwargs") or {}
            if self.is_hidden(raw):
                return None
            match raw["type"]:
                case "human":
                    return self._prompt(raw, extra, run_id)
                case "ai" | "AIMessageChunk":
                    return self._reply(raw, extra, run_id)
                case "tool":
                    return ToolReply(_text(raw["tool_call_id"]), self.result(raw), run_id)
        except MALFORMED as error:
            logger.warning("Skipped a malformed message (%s)", type(error).__name__)
        return None

    def result(self, raw: Json) -> Result:
        extra = raw.get("additional_kwargs") or {}
        meta = extra.get("deerflow_tool_meta") or {}
        written = result_text(raw.get("content"))
        text = self._output(written)
        failed = raw.get("status") == "error" or (meta["status"] == "error" if "status" in meta else _is_error(text))
        subtask = None
        if status := extra.get("subagent_status"):
            outcome = extra.get("subagent_result_brief") or extra.get("subagent_error")
            subtask = Subtask(
                status=subtask_status(status),
                model=str(extra.get("subagent_model_name") or ""),
                usage=read_usage(extra.get("subagent_token_usage")),
                outcome=self.redactor.text(str(outcome)) if outcome else text.removeprefix(_TASK_SUCCEEDED),
            )
        question = None if failed or not (asked := question_in(raw)) else masked(asked, self.redactor)
        edit = None if (edited := edited_arguments(written)) is None else self.args(edited)
        error_type = str(meta.get("error_type") or "") if failed else ""
        view = extra.get("browser_view")
        screenshot = str(view.get("screenshot") or "") if isinstance(view, dict) else ""
        return Result(str(raw.get("name") or ""), not failed, text, error_type, question, subtask, screenshot, edit)

    def calls(self, raws: Iterable[Json]) -> tuple[Call, ...]:
        return tuple(Call(str(raw.get("id") or ""), _text(raw["name"]), self.args(raw.get("args"))) for raw in raws)

    def subtask_step(self, index: int, raw: Json) -> SubtaskStep:
        if raw["type"] == "system" or self.is_hidden(raw):
            return SubtaskStep(index)
        if raw["type"] == "tool":
            return SubtaskStep(index, result=self.result(raw), call_id=str(raw.get("tool_call_id") or ""))
        words = flushed(absorb(Reply(""), text_and_reasoning(raw.get("content"))[0])).text
        return SubtaskStep(index, self.redactor.text(joined(words)), self.calls(raw.get("tool_calls") or ()))

    def values(self, raw: Json) -> ThreadValues:
        todos = raw.get("todos")
        if isinstance(todos, list):
            listed = (each for each in todos if isinstance(each, dict))
            todos = tuple(
                Todo(self.redactor.text(str(each.get("content"))), str(each.get("status"))) for each in listed
            )
        files = raw.get("files")
        paths = [*(raw.get("artifacts") or ()), *(files if isinstance(files, dict) else ())]
        return ThreadValues(
            title=read_title(raw.get("title")) or None,
            todos=todos if isinstance(todos, tuple) else None,
            artifacts=tuple(path for path in paths if isinstance(path, str)),
        )

    def interrupts(self, raws: Iterable[Json] | None) -> tuple[Interrupt, ...]:
        return tuple(read_interrupt(raw, self.redactor) for raw in raws or ())

    def _prompt(self, raw: Json, extra: Json, run_id: str) -> Prompt | None:
        content, typed = prompt_text(raw.get("content")), extra.get("original_user_content")
        sent = typed if isinstance(typed, str) else content
        answer = extra.get("human_input_response") or {}
        text = str(extra.get(SHOWN_KEY) or answer["value"]) if answer else typed_text(sent)
        files = tuple(
            Attachment(str(each.get("filename")), int(each.get("size") or 0), str(each.get("path") or ""))
            for each in extra.get("files") or ()
        ) or uploads_in(content)
        if sent and not text and not files:
            return None
        return Prompt(
            identity(raw),
            self.redactor.text(text) if answer.get("option_id") else text,  # a choice is in the agent's words
            files,
            answers=str(answer.get("request_id") or ""),
            at=read_time(extra.get("timestamp")),
            stored_id=raw["id"],
            run_id=run_id or str(extra.get("run_id") or ""),
            pictures=pictures(raw.get("content")),
        )

    def _reply(self, raw: Json, extra: Json, run_id: str) -> Reply:
        text, reasoning = text_and_reasoning(raw.get("content"), extra)
        reply = Reply(_text(raw["id"]), stored=True, run_id=run_id, pictures=pictures(raw.get("content")))
        if extra.get("deerflow_error_fallback"):
            detail = str(extra.get("error_detail") or "")
            message = self.redactor.text(text if detail in text else f"{text} ({detail})")
            return replace(reply, failure=Failure(str(extra.get("error_type") or "error"), message))
        seconds = extra.get("turn_duration")
        return replace(
            flushed(absorb(replace(reply, reasoning=paged(reasoning)), text)),
            calls=self.calls(raw.get("tool_calls") or ()) + self._invalid_calls(raw.get("invalid_tool_calls") or ()),
            citations=citations(raw),
            stop_reason=stop_reason(raw.get("response_metadata")),
            usage=read_usage(raw.get("usage_metadata") or extra.get("usage_metadata")),
            seconds=float(seconds) if isinstance(seconds, int | float) and seconds >= 0 else None,
        )

    def _invalid_calls(self, raws: Iterable[Json]) -> tuple[Call, ...]:
        return tuple(
            Call(
                str(raw.get("id") or f"invalid-{number}"),
                str(raw.get("name") or ""),
                self.args({"arguments": raw.get("args")}),
                Result(ok=False, text=_UNREADABLE_CALL, error_type="invalid_arguments"),
            )
            for number, raw in enumerate(raws)
        )

    def args(self, args: Any) -> dict[str, Text]:
        return arguments(self.redactor.value(args))

    def _output(self, text: str) -> str:
        if len(text) > MAX_RESULT_CHARS:
            return self.redactor.text(text, MAX_RESULT_CHARS) + "\n…"
        if text.startswith(("{", "[")):
            try:
                decoded = decode(text)
            except (msgspec.DecodeError, RecursionError):
                return self.redactor.text(text)
            return pretty(self.redactor.value(decoded))
        return self.redactor.text(text)


def identity(raw: Json) -> str:
    """The gateway gives the first prompt's id to a hidden reminder, and the prompt that id plus a suffix."""
    key = _text(raw["id"])
    return key.removesuffix("__user") if raw.get("type") == "human" else key


def read_usage(raw: Any) -> Usage:
    match raw:
        case {"input_tokens": int(used), "output_tokens": int(made)} if 0 <= used < 1e15 and 0 <= made < 1e15:
            return Usage(int(used), int(made))  # true is an int too, but would not be read back as one
    return Usage()


def read_time(raw: Any) -> float:
    try:
        return datetime.fromisoformat(raw).timestamp()
    except (TypeError, ValueError):
        return 0


def read_title(raw: Any) -> str:
    """The gateway may title a thread with the start of its own upload notice."""
    return raw if isinstance(raw, str) and not raw.startswith(("<current_uploads", "<uploaded_files")) else ""


def subtask_status(name: str) -> StepStatus:
    return _SUBTASK_STATUS.get(name, "failed")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def injected(prompt: Prompt) -> Reply:
    """A message in the user's role that the user did not send."""
    return Reply(prompt.id, paged(prompt.text), stored=True, pictures=prompt.pictures, injected=True)


def _is_error(text: str) -> bool:
    # All that history keeps of a tool's failure.
    return text.startswith("Error:")


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("expected a string")
    return value
