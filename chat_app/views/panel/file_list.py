"""Which files a thread has. No backend lists them all, so they are gathered from its turns and its runs' records."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress

from chat_app.backends.errors import NotFound
from chat_app.fold.turn import Turn
from chat_app.render.files.paths import OUTPUTS, UPLOADS, USER_DATA, absolute
from chat_app.render.files.writes import newest_first
from chat_app.render.transcript.edits import told_by_calls
from chat_app.threads.model import ThreadModel
from chat_app.views.panel.content import Fetched

BROWSER_FRAMES = "/.browser-frames/"  # DeerFlow lists a picture of every browser step as a file
# A closed panel needs only to know whether there is any file, and asks about no more runs than this.
RUNS_WHILE_CLOSED = 3
# Only a thread's last turns change while a run goes on.
LIVE_TURNS = 2

Existence = dict[str, bool]  # by path; a run may also delete a file


class FileList:
    def __init__(self, thread_model: ThreadModel) -> None:
        self._thread_model = thread_model
        self._fetched = Fetched[Existence](thread_model.notify)
        self._recorded: Existence = {}
        self._by_run: dict[str, Existence] = {}
        self._turns: Sequence[Turn] = ()
        self._in_earlier_turns: set[str] = set()
        self._in_turns: set[str] = set()
        self._step: Hashable = None
        self._refreshes = 0

    def updated(self, shown: tuple[str, ...], is_open: bool) -> tuple[str, ...]:
        """`shown`, brought up to date. The files that the agent presented come last."""
        has_stepped = self._read_turns()
        presented = self._thread_model.values.artifacts
        was_recorded = self._recorded
        if self._thread_model.loaded and (is_open or not (presented or self._in_turns)):
            occasion = self._thread_model.refreshes, None if is_open else len(self._turns)
            answer = self._fetched.get("", occasion, lambda: self._fetch(is_open))
            self._recorded = answer if isinstance(answer, dict) else was_recorded
        is_fresh = self._thread_model.refreshes != self._refreshes or self._recorded is not was_recorded
        self._refreshes = self._thread_model.refreshes
        if not is_fresh and not has_stepped:
            return shown
        existence = dict.fromkeys(self._in_turns, True) | self._recorded
        others = {path for path, exists in existence.items() if exists} - set(map(absolute, presented))
        listed = tuple(path for path in (*sorted(others, key=_place), *presented) if BROWSER_FRAMES not in path)
        # Only what was just read may shorten the list, and an empty answer never clears it.
        return tuple(dict.fromkeys(listed if listed and is_fresh else shown + listed))

    def close(self) -> None:
        self._fetched.forget()

    def _read_turns(self) -> bool:
        """Whether a step was taken. A chunk of text costs nothing."""
        turns = self._thread_model.turns
        reply = turns[-1].last_reply if turns else None
        results = sum(bool(call.result) for call in reply.calls) if reply else 0
        step = (len(turns), len(turns[-1].order) if turns else 0, results, self._thread_model.values.artifacts)
        if turns is self._turns and step == self._step:
            return False
        if turns is not self._turns:
            self._in_earlier_turns = _named_in(turns[:-LIVE_TURNS])
        self._turns, self._step = turns, step
        self._in_turns = self._in_earlier_turns | _named_in(turns[-LIVE_TURNS:])
        return True

    async def _fetch(self, is_open: bool) -> Existence:
        """What the turns do not tell: the work of commands and subtasks, and all that came before the loaded turns."""
        thread_model, turns = self._thread_model, list(self._thread_model.turns)
        runs = [turn.run_id for turn in turns if turn.run_id and not turn.active and told_by_calls(turn)]
        if not (is_open or runs or thread_model.has_older):
            return {}
        backend = await thread_model.connect()
        existence: Existence = {}
        if backend.uploads and (is_open or thread_model.has_older):
            with suppress(NotFound):
                names = await backend.uploads.names(thread_model.thread_id)
                existence = {f"{UPLOADS}/{name}": True for name in names or ()}
        if not backend.changes:
            return existence
        if is_open:
            idle = {turn.run_id for turn in turns[thread_model.has_older :]} - set(runs)  # the first may lack its start
            runs = [run.id for run in await backend.threads.runs(thread_model.thread_id) if run.id not in idle]
        for run_id in runs if is_open else runs[-RUNS_WHILE_CLOSED:]:
            if run_id not in self._by_run or run_id == runs[-1]:  # the last one's record may have come late
                with suppress(NotFound):
                    changes = await backend.changes.of_run(thread_model.thread_id, run_id, diffs=False)
                    self._by_run[run_id] = {each.path: each.status != "deleted" for each in changes}
            existence |= self._by_run.get(run_id, {})
        return existence


def _named_in(turns: Iterable[Turn]) -> set[str]:
    paths = set()
    for turn in turns:
        paths.update(file.path for file in (turn.prompt.files if turn.prompt else ()))
        paths.update(write.path for write in newest_first(turn) if not write.failed and not write.pending)
    return {path for path in paths if path.startswith(f"{USER_DATA}/")}  # the backend serves no other


def _place(path: str) -> tuple[bool, bool, str]:
    return path.startswith(f"{OUTPUTS}/"), path.startswith(f"{UPLOADS}/"), path
