"""What kind of file a path names, and where the browser finds it."""

import posixpath
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from chat_app.render.rows import FileLink

USER_DATA = "/mnt/user-data"
OUTPUTS, UPLOADS = f"{USER_DATA}/outputs", f"{USER_DATA}/uploads"

Kind = Literal["markdown", "table", "page", "svg", "text", "image", "pdf", "audio", "video", "binary"]
TEXT_KINDS = ("markdown", "table", "page", "svg", "text")

_EXTENSIONS: dict[Kind, str] = {
    "markdown": "md markdown",
    "table": "csv tsv",
    "page": "html htm",
    "svg": "svg",
    "image": "png jpg jpeg gif webp avif bmp ico",
    "pdf": "pdf",
    "audio": "mp3 wav ogg oga opus m4a aac flac",
    "video": "mp4 m4v webm mov ogv",
    "binary": "zip gz tgz bz2 xz 7z tar skill doc docx xls xlsx ppt pptx odt ods odp epub parquet sqlite db bin",
}
_KINDS: dict[str, Kind] = {f".{each}": kind for kind, listed in _EXTENSIONS.items() for each in listed.split()}


def kind_of(path: str) -> Kind:
    """An unknown file is tried as text."""
    return _KINDS.get(posixpath.splitext(path)[1].lower(), "text")


def shown_file(path: str) -> str:
    """A skill is an archive, out of which DeerFlow serves single files."""
    return f"{path}/SKILL.md" if path.endswith(".skill") else path


def absolute(path: str) -> str:
    return posixpath.normpath(f"/{path.lstrip('/')}")


@dataclass(frozen=True)
class FileUrls:
    base_path: str
    thread_id: str

    def url(self, path: str) -> str:
        return f"{self.base_path}/files/{self.thread_id}{quote(absolute(path))}"

    def text_url(self, path: str) -> str:
        """Where the editor reads and saves."""
        return f"{self.base_path}/texts/{self.thread_id}{quote(absolute(path))}"

    def page_url(self, token: str, path: str) -> str:
        return f"{self.base_path}/pages/{token}{quote(absolute(path))}"

    def link(self, path: str, name: str = "", note: str = "") -> FileLink:
        return FileLink(name or posixpath.basename(path), path, self.url(path), note, kind_of(path) == "image")

    def resolve(self, path: str) -> str | None:
        """For a path in an answer. It depends on nothing but the text, so live and reloaded answers agree."""
        return None if ".." in path.split("/") else self.url(posixpath.join(OUTPUTS, path))

    def beside(self, file: str, path: str) -> str:
        """For a path in a Markdown file."""
        return self.url(posixpath.join(posixpath.dirname(file), path))
