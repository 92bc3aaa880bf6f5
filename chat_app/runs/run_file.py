"""A run as JSON Lines: a header, then one event a line. docs/replay.md describes the format."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from chat_app.fold import events as ev
from chat_app.fold.messages import PICTURE_URL, Message

FORMAT, VERSION = "threadfold-run", 1
MAX_MEGABYTES = 64
MAX_DEPTH = 32
MAX_NUMBER = 10**12
# Folding a step takes longer the more steps there are. More text for a message is not a step.
MAX_STEPS = 10_000


class RunFileError(Exception):
    """Its message is fit to show."""


class _CutOff(RunFileError):
    pass


class _Header(msgspec.Struct):
    format: str
    version: int
    run_id: str
    events: int


class _Line(msgspec.Struct, forbid_unknown_fields=True):
    seq: int
    at: float
    change: ev.Change


@dataclass(frozen=True)
class RunFile:
    events: list[ev.Event]
    expected: int  # more than there are, if the file was cut off


def encode_run(events: Sequence[ev.Event]) -> bytes:
    header = _Header(FORMAT, VERSION, events[0].run_id, len(events))
    lines = [header, *(_Line(event.seq, event.at, event.change) for event in events)]
    return b"".join(msgspec.json.encode(line) + b"\n" for line in lines)


@cache
def load_run(path: Path) -> RunFile:
    """Read once, so that what the command checked is what every tab plays."""
    try:
        with path.open("rb") as file:
            return decode_run(file.read((MAX_MEGABYTES << 20) + 1))
    except OSError as error:
        raise RunFileError(f"The file cannot be read: {error.strerror}.") from None


def decode_run(content: bytes) -> RunFile:
    if len(content) > MAX_MEGABYTES << 20:
        raise RunFileError(f"The file is larger than the limit of {MAX_MEGABYTES} MB.")
    lines = content.removeprefix(codecs.BOM_UTF8).rstrip().splitlines()
    reader = _Reader()
    for number, line in enumerate(lines, 1):
        try:
            if line := line.strip():
                reader.read(line)
        except RunFileError as error:
            if not (isinstance(error, _CutOff) and number == len(lines) and len(reader.events) < reader.expected):
                raise RunFileError(f"Line {number}: {error}") from None
    if not reader.events:
        raise RunFileError(f"Line {max(len(lines), 1)}: The file ends before its first event.")
    return RunFile(reader.events, reader.expected)


class _Reader:
    def __init__(self) -> None:
        self.events: list[ev.Event] = []
        self.expected = 0
        self._run_id: str | None = None
        self._steps: set[int | str] = set()

    def read(self, line: bytes) -> None:
        try:
            raw = msgspec.json.decode(line)
            _check(raw, MAX_DEPTH)
            if self._run_id is None:
                header = _header(raw)
                self._run_id, self.expected = header.run_id, header.events
            else:
                self._add(self._run_id, msgspec.convert(raw, _Line))
        except RecursionError:
            raise RunFileError(f"It is nested deeper than the limit of {MAX_DEPTH} levels.") from None
        except msgspec.ValidationError as error:
            raise RunFileError(f"It does not fit the format: {str(error)[:200]!a}.") from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if _is_cut_off(line):
                raise _CutOff("It ends before its JSON object does.") from None
            raise RunFileError(f"It is not one JSON object in UTF-8 ({error}).") from None

    def _add(self, run_id: str, line: _Line) -> None:
        if line.seq != len(self.events) + 1:
            raise RunFileError(f"Event {len(self.events) + 1} should be here, but this is event {line.seq}.")
        if line.seq > self.expected:
            raise RunFileError(f"The header announces only {self.expected} events.")
        change = line.change
        self._steps.add(change.message_id if isinstance(change, ev.MessageDelta | ev.ArgumentDelta) else line.seq)
        if len(self._steps) > MAX_STEPS:
            raise RunFileError(f"The run has more steps than the limit of {MAX_STEPS:,}.")
        for url in (url for message in _messages(change) for url in message.pictures if url):
            if not PICTURE_URL.fullmatch(url):
                raise RunFileError("A picture must be a PNG, JPEG, GIF or WebP inside the file, as a data URL.")
        self.events.append(ev.Event(run_id, line.seq, line.at, change))


def _messages(change: ev.Change) -> tuple[Message, ...]:
    match change:
        case ev.UserMessageCreated(message) | ev.MessageStored(message):
            return (message,)
        case ev.Snapshot(messages=messages):
            return messages
    return ()


def _is_cut_off(line: bytes) -> bool:
    try:
        msgspec.json.decode(line + b"0" * line.endswith(b"."))  # a number cut at its point would read as malformed
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        return line.startswith(b"{") and "truncated" in str(error)
    return False


def _header(raw: Any) -> _Header:
    match raw:
        case {"format": name, "version": int(version)} if name == FORMAT and version > VERSION:
            raise RunFileError(f"The file has format version {version}, and this Threadfold reads {VERSION}. Upgrade.")
        case {"format": name, "version": version} if (name, version) == (FORMAT, VERSION):
            return msgspec.convert(raw, _Header)
    raise RunFileError("This is not the header of a run that Threadfold exported.")


def _check(raw: Any, depth_left: int) -> None:
    if isinstance(raw, dict | list):
        if not depth_left:
            raise RecursionError
        for each in raw.values() if isinstance(raw, dict) else raw:
            _check(each, depth_left - 1)
    elif isinstance(raw, int | float) and abs(raw) > MAX_NUMBER:
        raise RunFileError(f"It holds a number beyond the limit of {MAX_NUMBER:,}.")
