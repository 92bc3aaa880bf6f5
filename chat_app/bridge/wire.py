"""LangChain's serialized messages and state, as both dialects send them, read into the fold's terms."""

import logging
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from chat_app.bridge.citations import citations
from chat_app.bridge.content import pictures, prompt_text, result_text, text_and_reasoning
from chat_app.bridge.interrupts import pretty, read_interrupt
from chat_app.bridge.questions import read_question
from chat_app.bridge.redaction import Redactor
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
from chat_app.fold.text import Text, paged, whole
from chat_app.fold.thinking import absorb, flushed

Json = dict[str, Any]
# What reading a value of the wrong shape raises.
MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RecursionError)
MAX_RESULT_CHARS = 200_000

_HIDDEN_NAMES = {"summary", "loop_warning", "todo_reminder", "todo_completion_reminder"}
_INJECTED = re.compile(r"\A(?:\s*<(current_uploads|uploaded_files|slash_skill_activation)>.*?</\1>\s*)+", re.DOTALL)
_SUBTASK_STATUS: dict[str, StepStatus] = {
    "completed": "succeeded",
    "cancelled": "stopped",
    "timed_out": "timed_out",
    "polling_timed_out": "timed_out",
}
_UNREADABLE_CALL = "The model wrote arguments that are not valid JSON, so the tool did not run."

logger = logging.getLogger(__name__)


class Reader:
    def __init__(self, redactor: Redactor) -> None:
        self.redactor = redactor

    def messages(self, raws: Iterable[Json]) -> list[Stored]:
        return [message for raw in raws if (message := self.message(raw))]

    def message(self, raw: Json, run_id: str = "") -> Stored | None:
        """None for a message that is hidden, of an unknown type or malformed."""
        try:
            extra = raw.get("additional_kwargs") or {}
            if is_hidden(raw):
                return None
            match raw["type"]:
                case "human":
                    return _prompt(raw, extra, run_id)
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
        text = self._output(result_text(raw.get("content")))
        failed = raw.get("status") == "error" or (meta["status"] == "error" if "status" in meta else _is_error(text))
        subtask = None
        if status := extra.get("subagent_status"):
            outcome = extra.get("subagent_result_brief") or extra.get("subagent_error")
            subtask = Subtask(
                status=subtask_status(status),
                model=str(extra.get("subagent_model_name") or ""),
                usage=read_usage(extra.get("subagent_token_usage")),
                outcome=self.redactor.text(str(outcome)) if outcome else text,
            )
        artifact = raw.get("artifact")
        question = (
            read_question(self.redactor.value(artifact.get("human_input"))) if isinstance(artifact, dict) else None
        )
        error_type = str(meta.get("error_type") or "") if failed else ""
        view = extra.get("browser_view")
        screenshot = str(view.get("screenshot") or "") if isinstance(view, dict) else ""
        return Result(str(raw.get("name") or ""), not failed, text, error_type, question, subtask, screenshot)

    def calls(self, raws: Iterable[Json]) -> tuple[Call, ...]:
        return tuple(Call(str(raw.get("id") or ""), _text(raw["name"]), self._args(raw.get("args"))) for raw in raws)

    def subtask_step(self, index: int, raw: Json) -> SubtaskStep:
        if raw["type"] == "system" or is_hidden(raw):
            return SubtaskStep(index)
        if raw["type"] == "tool":
            return SubtaskStep(index, result=self.result(raw), call_id=str(raw.get("tool_call_id") or ""))
        words = flushed(absorb(Reply(""), text_and_reasoning(raw.get("content"))[0])).text
        return SubtaskStep(index, self.redactor.text(whole(words)), self.calls(raw.get("tool_calls") or ()))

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
            usage=read_usage(raw.get("usage_metadata") or extra.get("usage_metadata")),
            seconds=float(seconds) if isinstance(seconds, int | float) and seconds >= 0 else None,
        )

    def _invalid_calls(self, raws: Iterable[Json]) -> tuple[Call, ...]:
        return tuple(
            Call(
                str(raw.get("id") or f"invalid-{number}"),
                str(raw.get("name") or ""),
                self._args({"arguments": raw.get("args")}),
                Result(ok=False, text=_UNREADABLE_CALL, error_type="invalid_arguments"),
            )
            for number, raw in enumerate(raws)
        )

    def _args(self, args: Any) -> dict[str, Text]:
        named = self.redactor.value(args if isinstance(args, dict) else {"arguments": args} if args else {})
        return {name: paged(value if isinstance(value, str) else pretty(value)) for name, value in named.items()}

    def _output(self, text: str) -> str:
        if len(text) > MAX_RESULT_CHARS:
            return self.redactor.text(text[: self.redactor.settled_length(text[:MAX_RESULT_CHARS])]) + "\n…"
        if text.startswith(("{", "[")):
            try:
                decoded = msgspec.json.decode(text)  # it refuses half a surrogate pair, which could not be stored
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


def is_hidden(raw: Json) -> bool:
    extra = raw.get("additional_kwargs") or {}
    if raw["type"] == "human" and extra.get("human_input_response"):
        return False
    named_hidden = raw["type"] != "tool" and raw.get("name") in _HIDDEN_NAMES
    # LangChain's middleware marks the prompts that it writes itself: summaries, skills, a grader's remarks.
    injected = raw["type"] == "human" and bool(extra.get("lc_source"))
    return extra.get("hide_from_ui") is True or injected or named_hidden


def _prompt(raw: Json, extra: Json, run_id: str) -> Prompt | None:
    typed = extra.get("original_user_content")
    sent = typed if isinstance(typed, str) else prompt_text(raw.get("content"))
    answer = extra.get("human_input_response") or {}
    text = str(answer["value"]) if answer else _INJECTED.sub("", sent)
    files = tuple(
        Attachment(str(each.get("filename")), int(each.get("size") or 0), str(each.get("path") or ""))
        for each in extra.get("files") or ()
    )
    if sent and not text and not files:
        return None
    return Prompt(
        identity(raw),
        text,
        files,
        answers=str(answer.get("request_id") or ""),
        at=read_time(extra.get("timestamp")),
        stored_id=raw["id"],
        run_id=run_id or str(extra.get("run_id") or ""),
        pictures=pictures(raw.get("content")),
    )


def _is_error(text: str) -> bool:
    # All that history keeps of a tool's failure.
    return text.startswith("Error:")


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("expected a string")
    return value
