"""Threads on DeerFlow's gateway, which keeps a paged history beside the state."""

from msgspec.structs import replace

from chat_app.backends.base import TokenUsage
from chat_app.backends.langchain.api import MESSAGE_KEY
from chat_app.backends.langchain.reader import Json, read_time
from chat_app.backends.langchain.threads import ServerThreads
from chat_app.fold.messages import Prompt, Reply, Stored, SubtaskStep, Usage
from chat_app.fold.outcome import RESTARTED, RunRecord
from chat_app.fold.thread import Page

STEPS_PAGE = 500
COPIED_RUN = "-seed-"  # in the run id of a turn that was copied into a branch. There is no such run


class GatewayThreads(ServerThreads):
    async def page(self, thread_id: str, before: int | None = None, limit: int = 50) -> Page:
        params = {"limit": limit, **({} if before is None else {"before_seq": before})}
        page = await self.api.http.read(
            self._page, "GET", f"{await self.api.thread_path(thread_id)}/messages/page", params=params
        )
        # A cursor that does not move back would have us load the same page for ever.
        return page if before is None or page.older is None or page.older < before else Page(page.rows)

    async def token_usage(self, thread_id: str) -> TokenUsage:
        return await self.api.http.read(_token_usage, "GET", f"{await self.api.thread_path(thread_id)}/token-usage")

    async def subtask_steps(self, thread_id: str, run_id: str, call_id: str) -> tuple[SubtaskStep, ...]:
        path = f"{await self.api.run_path(thread_id, run_id)}/events"
        params = {"event_types": "subagent.step", "task_id": call_id, "limit": STEPS_PAGE}
        steps: dict[int, SubtaskStep] = {}
        while True:
            page = await self.api.http.read(self._steps, "GET", path, params=params)
            is_last = len(page) < STEPS_PAGE or page.keys() <= steps.keys()
            steps |= page
            if is_last:
                return tuple(steps.values())
            params["after_seq"] = max(steps)

    async def rename(self, thread_id: str, title: str) -> None:
        await self.api.http.send(
            "POST", f"{await self.api.thread_path(thread_id)}/state", json={"values": {"title": title}}
        )

    def record(self, raw: Json) -> RunRecord:
        reason = str(raw.get("stop_reason") or "")
        return replace(
            super().record(raw),
            stop_reason=reason if reason.endswith("_capped") else "",
            failure=RESTARTED if reason == "orphan_recovered" else None,
            may_have_answered=True,
            # By default the gateway cancels a run when any reader leaves its stream, and it does not say which runs.
            joinable=MESSAGE_KEY in (raw.get("metadata") or {}),
        )

    def _page(self, raw: Json) -> Page:
        rows = {int(row["seq"]): message for row in raw["data"] if (message := self._row(row))}
        return Page(rows, int(raw["next_before_seq"]) if raw["has_more"] else None)

    def _row(self, row: Json) -> Stored | None:
        message = self.api.reader.message(row["content"], str(row.get("run_id") or ""))
        if isinstance(message, Prompt) and not message.at:
            return replace(message, at=read_time(row.get("created_at")))
        if isinstance(message, Reply) and COPIED_RUN in message.run_id:
            return replace(message, copied=True)
        return message

    def _steps(self, rows: list[Json]) -> dict[int, SubtaskStep]:
        def step(stored: Json) -> SubtaskStep:
            message = {"type": stored["kind"], "content": stored.get("text"), "name": stored.get("tool_name")}
            return self.api.reader.subtask_step(int(stored["message_index"]), stored | message)

        return {int(row["seq"]): step(row["content"]) for row in rows}


def _token_usage(raw: Json) -> TokenUsage:
    percent = (raw.get("context_usage") or {}).get("percentage")
    usage = Usage(int(raw["total_input_tokens"]), int(raw["total_output_tokens"]))
    return TokenUsage(usage, None if percent is None else float(percent))
