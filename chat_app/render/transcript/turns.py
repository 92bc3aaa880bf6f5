"""One turn as rows. A message that has not changed keeps its row objects, so a chunk costs one message."""

from dataclasses import dataclass, field, replace

from chat_app.fold.messages import Call, Prompt, Reply, SubtaskStep
from chat_app.fold.questions import question_of
from chat_app.fold.subtasks import TASK_TOOL, call_status, card_of
from chat_app.fold.turn import Turn, has_text
from chat_app.render import units
from chat_app.render.files.paths import FileUrls
from chat_app.render.rows import FilesRow, NoticeRow, ReasoningRow, Row, SourcesRow, Step, StepRow, UserRow
from chat_app.render.tools import presented_paths, step_of
from chat_app.render.transcript.approvals import approval_rows
from chat_app.render.transcript.cards import RESULT, question_row, subtask_row
from chat_app.render.transcript.collapsing import Folding
from chat_app.render.transcript.endings import footer_row, notice_rows
from chat_app.render.transcript.pictures import picture_rows
from chat_app.render.transcript.prose import Prose
from chat_app.render.transcript.sources import source_links

MISSING_TEXT = "Part of this message has not reached Threadfold"
WILL_FILL = "It is filled in when the backend has stored the message."


@dataclass(frozen=True)
class RenderOptions:
    urls: FileUrls
    show_details: bool = True


@dataclass(frozen=True)
class Setting:
    """All that a turn's rows depend on besides the turn."""

    last: bool
    next_prompt: Prompt | None
    opened: frozenset[str] = frozenset()
    backfill: dict[str, tuple[SubtaskStep, ...]] = field(default_factory=dict)
    folds: bool = True


class TurnRows:
    def __init__(self, options: RenderOptions) -> None:
        self.rows: list[Row] = []
        self.turn = Turn()
        self.setting = Setting(False, None)
        self.prose: dict[str, Prose] = {}
        self._options = options
        self._folding = Folding()
        self._by_message: dict[str, tuple[Prompt | Reply, list[Row]]] = {}

    def update(self, turn: Turn, setting: Setting) -> list[Row]:
        was = self.turn
        if setting == self.setting and (turn is was or (not turn.active and turn == was)):
            return self.rows
        if setting != self.setting or turn.status != was.status or not turn.active:
            self._by_message.clear()
        self._forget_changed_subtasks(was, turn)
        if was.order[-1:] != turn.order[-1:]:
            self._by_message.pop(was.order[-1] if was.order else "", None)
        self.turn, self.setting = turn, setting
        answer = turn.final_answer()
        rows: list[Row] = []
        for key in turn.order:
            message, cached = turn.messages[key], self._by_message.get(key)
            if not cached or cached[0] is not message:
                made = self._prompt(message) if isinstance(message, Prompt) else self._reply(message, message is answer)
                cached = self._by_message[key] = (message, made)
            rows += cached[1]
        # These results are for calls that were made before the turn, so they came first.
        start = len(self._by_message[turn.prompt.id][1]) if turn.prompt else 0
        rows[start:start] = self._orphans()
        self.rows = [
            *(self._folding.of(rows, setting.opened) if setting.folds else rows),
            *approval_rows(turn, setting.next_prompt, setting.last, self._options.show_details, self._options.urls),
            *notice_rows(turn, setting.last),
            *self._earlier_answer(),
            footer_row(turn, setting.last),
        ]
        return self.rows

    def _forget_changed_subtasks(self, was: Turn, turn: Turn) -> None:
        if turn.subtasks is not was.subtasks:
            changed = {key for key, card in turn.subtasks.items() if card is not was.subtasks.get(key)}
            for reply in turn.replies():
                if any(call.id in changed for call in reply.calls):
                    self._by_message.pop(reply.id, None)

    def _prompt(self, prompt: Prompt) -> list[Row]:
        if prompt.answers:
            return []
        files = tuple(self._options.urls.link(each.path, each.name, units.size(each.size)) for each in prompt.files)
        editable = self.setting.last and not self.turn.active
        return [
            UserRow(f"u:{prompt.id}", "user", "user", prompt.text, files, prompt.at, editable),
            *picture_rows(prompt),
        ]

    def _reply(self, reply: Reply, is_answer: bool) -> list[Row]:
        growing = self.turn.active and not reply.stored and not reply.calls and reply.id == self.turn.order[-1]
        rows = self._reasoning(reply, growing and not has_text(reply)) if reply.reasoning else []
        if reply.text:
            prose = self._prose(f"t:{reply.id}").update(reply.text, complete=not growing)
            rows += prose.rows(f"t:{reply.id}", "answer" if is_answer else "steps", quiet=reply.injected)
            if (is_answer or not reply.calls) and (sources := source_links(reply.citations, prose.sources)):
                rows.append(SourcesRow(f"s:{reply.id}", "sources", "", sources))
        rows += picture_rows(reply)
        if reply.incomplete:
            note = WILL_FILL if self.turn.active else ""
            rows.append(NoticeRow(f"m:{reply.id}", "notice", "notice", "warning", MISSING_TEXT, note, False))
        for number, call in enumerate(reply.calls):
            if not (call.result and call.result.question):
                rows += self._call(f"c:{reply.id}:{number}", reply, call)
        if question := question_of(reply):
            answerable = self.setting.last and not self.turn.active and reply is self.turn.last_substantial()
            rows.append(
                question_row(f"q:{reply.id}", question, self.setting.next_prompt, answerable, self._options.urls)
            )
        return rows

    def _earlier_answer(self) -> list[Row]:
        if self.turn.active or not self.turn.earlier_answer:
            return []
        key = f"b:{self.turn.key}"
        is_open = key not in self.setting.opened  # it shows until the reader closes it
        line = Step(key, "", "again", "Earlier answer", "", "", (), "", openable=True, open=is_open, details=())
        text = self._prose(key).update(self.turn.earlier_answer, complete=True).rows(key, "answer") if is_open else []
        return [StepRow(key, "step", "steps", line), *text]

    def _reasoning(self, reply: Reply, growing: bool) -> list[Row]:
        key = f"r:{reply.id}"
        is_open = key in self.setting.opened
        if not is_open and not growing:
            self.prose.pop(key, None)
            return [ReasoningRow(key, "reasoning", "steps", False, False, ())]
        prose = self._prose(key).update(reply.reasoning, complete=not growing)
        heading = ReasoningRow(key, "reasoning", "steps", is_open, growing, () if is_open else tuple(prose.blocks[-2:]))
        return [heading, *prose.rows(key, "steps", quiet=True)] if is_open else [heading]

    def _call(self, key: str, reply: Reply, call: Call) -> list[Row]:
        opened, options = self.setting.opened, self._options
        if call.tool == TASK_TOOL:
            card = card_of(self.turn, reply, call, self.setting.backfill.get(key, ()))
            return [subtask_row(key, call, card, opened, options.show_details, self._prose(key + RESULT))]
        if paths := presented_paths(call):
            return [FilesRow(f"f{key}", "files", "files", tuple(map(options.urls.link, paths)))]
        step = step_of(key, call, call_status(self.turn, reply, call), opened, options.show_details)
        if call.result and call.result.screenshot and options.show_details:
            step = replace(step, screenshot=options.urls.link(call.result.screenshot))
        if call is reply.calls[0]:
            step = replace(step, spent=units.spent(reply.usage))
        return [StepRow(f"s{key}", "step", "steps", step)]

    def _orphans(self) -> list[Row]:
        rows: list[Row] = []
        for call_id, result in self.turn.orphans.items():
            key, status = f"o:{self.turn.key}:{call_id}", "succeeded" if result.ok else "failed"
            step = step_of(
                key, Call(call_id, result.tool, result=result), status, self.setting.opened, self._options.show_details
            )
            rows.append(StepRow(key, "step", "steps", step))
        return rows

    def _prose(self, key: str) -> Prose:
        return self.prose.get(key) or self.prose.setdefault(key, Prose(self._options.urls))
