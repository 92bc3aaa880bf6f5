"""A thread's files, addressed by the virtual paths that the model and the UI use. Every method blocks."""

import difflib
import hashlib
import posixpath
import shutil
import uuid
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from .wire import Json, Refusal

ROOT = "/mnt/user-data"
WORKSPACE, UPLOADS, OUTPUTS = AREAS = (f"{ROOT}/workspace", f"{ROOT}/uploads", f"{ROOT}/outputs")
MAX_TEXT_BYTES = 2 * 1024 * 1024
MAX_DIFF_BYTES = 256 * 1024
MAX_NAME_BYTES = 255
MAX_PATH_LENGTH = 1024


class Folder:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._originals: dict[str, bytes | None] = {}

    def locate(self, path: str) -> Path:
        """Where a virtual path is on disk. Refuses any that leads outside, by `..` or by a link."""
        if (
            "\0" in path
            or len(path) > MAX_PATH_LENGTH
            or any(len(n.encode()) > MAX_NAME_BYTES for n in path.split("/"))
        ):
            raise Refusal(400, "The path is too long or holds a null character")
        virtual = normalize(path)
        if any(f"{virtual}/".startswith(f"{area}/") for area in AREAS):
            directory = self._directory.resolve()
            real = (directory / virtual.removeprefix(f"{ROOT}/")).resolve()
            if real.is_relative_to(directory):
                return real
        raise Refusal(403, f"Access denied: {path} is not inside {', '.join(AREAS)}")

    def file(self, path: str) -> Path:
        real = self.locate(path)
        if real.is_dir() or normalize(path) in AREAS:
            raise Refusal(400, f"Path is not a file: {path}")
        if not real.is_file():
            raise Refusal(404, f"File not found: {path}")
        return real

    def entries(self, path: str) -> list[Path]:
        real = self.locate(path)
        if real.is_dir():
            return sorted(real.iterdir())
        if normalize(path) in AREAS:
            return []
        raise Refusal(404, f"Folder not found: {path}")

    def read_text(self, path: str) -> str:
        return self._read(path).decode()

    def write_text(self, path: str, text: str, *, append: bool = False) -> None:
        """Write, and remember what was there for `changes`."""
        before = self._read(path) if self.locate(path).exists() else None
        content = (before or b"") + text.encode() if append else text.encode()
        if len(content) > MAX_TEXT_BYTES:
            raise Refusal(413, f"{path} would be larger than {MAX_TEXT_BYTES >> 20} MiB")
        self.save(path, BytesIO(content))
        self._originals.setdefault(normalize(path), before)

    def save(self, path: str, source: BinaryIO) -> None:
        """Replace a file in one step, so that no reader sees half of it."""
        real = self.locate(path)
        if real.is_dir() or normalize(path) in AREAS:
            raise Refusal(400, f"Path is not a file: {path}")
        real.parent.mkdir(parents=True, exist_ok=True)
        draft = self._directory / f"{uuid.uuid4()}.part"
        try:
            with draft.open("wb") as target:
                shutil.copyfileobj(source, target)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)

    def remove(self) -> None:
        if self._directory.exists():
            shutil.rmtree(self._directory)

    def changes(self) -> list[Json]:
        """What was written through this object, as entries of a workspace-changes reply."""
        versions = [(path, before, self._read(path)) for path, before in sorted(self._originals.items())]
        return [_change(path, before, after) for path, before, after in versions if before != after]

    def _read(self, path: str) -> bytes:
        real = self.file(path)
        if real.stat().st_size > MAX_TEXT_BYTES:
            raise Refusal(413, f"{path} is larger than {MAX_TEXT_BYTES >> 20} MiB")
        return real.read_bytes()


def normalize(path: str) -> str:
    return posixpath.normpath(posixpath.join(WORKSPACE, path))


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _change(path: str, before: bytes | None, after: bytes) -> Json:
    too_large = max(len(before or b""), len(after)) > MAX_DIFF_BYTES
    old, new = ((content or b"").decode(errors="replace").splitlines() for content in (before, after))
    diff = [] if too_large else list(difflib.unified_diff(old, new, f"a{path}", f"b{path}", lineterm=""))
    return {
        "path": path,
        "root": path.split("/")[3],
        "status": "created" if before is None else "modified",
        "binary": False,
        "sensitive": False,
        "size_before": None if before is None else len(before),
        "size_after": len(after),
        "sha256_before": None if before is None else sha256(before),
        "sha256_after": sha256(after),
        "diff": "\n".join(diff),
        "diff_truncated": False,
        "diff_unavailable_reason": "large" if too_large else None,
        "additions": sum(line.startswith("+") for line in diff[2:]),
        "deletions": sum(line.startswith("-") for line in diff[2:]),
    }
