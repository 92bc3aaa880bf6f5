"""Where the browser finds a thread's files."""

import posixpath
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from chat_app.render.rows import FileLink

OUTPUTS = "/mnt/user-data/outputs"


@dataclass(frozen=True)
class FileUrls:
    base_path: str
    thread_id: str

    def url(self, path: str) -> str:
        return f"{self.base_path}/files/{self.thread_id}/{quote(posixpath.normpath(f'/{path}').lstrip('/'))}"

    def link(self, path: str, name: str = "", note: str = "") -> FileLink:
        return FileLink(name or posixpath.basename(path), path, self.url(path), note)

    def resolve(self, target: str) -> str | None:
        """For a target in Markdown. It depends on nothing but the text, so live and reloaded answers agree."""
        target = target.removeprefix("sandbox:")
        if target.startswith(("//", "#")) or urlsplit(target).scheme or not target:
            return None
        path = unquote(target)
        return None if ".." in path.split("/") else self.url(posixpath.join(OUTPUTS, path))
