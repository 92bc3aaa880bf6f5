"""A thread's files through the gateway's artifact routes, and its record of what each run changed."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import quote

from chat_app.backends.errors import Conflict, NotFound
from chat_app.backends.files import MISSING, Download, Files
from chat_app.backends.langchain.api import Api
from chat_app.backends.langchain.reader import Json
from chat_app.render.files.document import FileChange
from chat_app.render.files.paths import OUTPUTS, absolute

NO_DIFF = {
    "binary": "This is not a text file.",
    "large": "This file is too large to compare.",
    "sensitive": "The backend hides this file's content, since it may hold secrets.",
    "truncated": "The backend kept no more differences for this run.",
    "symlink": "This is a link to another file.",
}
_PASSED_ON = ("content-length", "content-range", "accept-ranges", "etag", "last-modified")


@dataclass(frozen=True)
class ArtifactFiles(Files):
    api: Api
    thread_id: str
    saves: bool

    @asynccontextmanager
    async def open(self, path: str, ranges: Mapping[str, str]) -> AsyncIterator[Download]:
        address, headers = await self._address(path), {**ranges, "accept-encoding": "identity"}
        try:
            # Unless it is asked for a download, DeerFlow 2.0 reads a text as UTF-8 and changes its line ends.
            async with self.api.http.open("GET", f"{address}?download=true", headers=headers) as response:
                passed = {name: response.headers[name] for name in _PASSED_ON if name in response.headers}
                yield Download(response.status_code, passed, response.aiter_bytes())
        except NotFound as error:
            raise NotFound(MISSING, 404) from error

    def can_save(self, path: str) -> bool:
        return self.saves and path.startswith(f"{OUTPUTS}/")

    async def save(self, path: str, text: str, replaces_sha256: str) -> None:
        body = {"content": text, "expected_sha256": replaces_sha256}
        try:
            await self.api.http.send("PUT", await self._address(path), json=body)
        except Conflict as error:
            raise Conflict("The agent is working. Save when the run has ended.", 409) from error

    async def _address(self, path: str) -> str:
        # With its `..` resolved, a path cannot climb out to another of the backend's routes.
        return f"{await self.api.thread_path(self.thread_id)}/artifacts{quote(absolute(path))}"


@dataclass(frozen=True)
class WorkspaceChanges:
    api: Api

    async def of_run(self, thread_id: str, run_id: str, diffs: bool = True) -> list[FileChange]:
        path, query = f"{await self.api.run_path(thread_id, run_id)}/workspace-changes", {"include_diff": diffs}
        return await self.api.http.read(lambda raw: [_change(each) for each in raw["files"]], "GET", path, params=query)


def _change(raw: Json) -> FileChange:
    reason = raw.get("diff_unavailable_reason") or ("truncated" if raw.get("diff_truncated") else "")
    return FileChange(
        path=str(raw["path"]),
        status=raw["status"] if raw["status"] in ("modified", "deleted") else "created",
        added=int(raw.get("additions") or 0),
        removed=int(raw.get("deletions") or 0),
        diff=str(raw.get("diff") or ""),
        note=NO_DIFF.get(reason, ""),
    )
