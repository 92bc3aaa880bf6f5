"""Builds the frontend into the package: `python -m chat_app.launch.build`. Does nothing if it is up to date."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from chat_app.launch.paths import BUILT_FRONTEND, PACKAGE, ROOT
from chat_app.settings import ENV_PREFIX
from chat_app.web.frontend import BASE_PLACEHOLDER

# Apart from the .web folder of `reflex run`, so that neither disturbs the other.
WORK = ROOT / "build" / "web"
CLIENT = WORK / "build" / "client" / BASE_PLACEHOLDER.strip("/")
LOCK = ROOT / "reflex.lock"
STAMP = BUILT_FRONTEND / "sources.sha256"


def is_checkout() -> bool:
    return (ROOT / "rxconfig.py").exists()


def build_frontend() -> None:
    sources = digest(_sources())
    if STAMP.exists() and STAMP.read_text() == sources:
        return
    click.echo("Building the frontend...", err=True)
    # The build serves every configuration, so it sees none.
    environment = {name: value for name, value in os.environ.items() if not name.startswith((ENV_PREFIX, "REFLEX_"))}
    environment |= {"REFLEX_WEB_WORKDIR": str(WORK), "REFLEX_FRONTEND_PATH": BASE_PLACEHOLDER}
    export = subprocess.run(
        [sys.executable, "-m", "chat_app.launch.export"],
        cwd=ROOT,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if export.returncode:
        raise click.ClickException(f"The frontend did not build.\n{export.stdout}")
    shutil.rmtree(BUILT_FRONTEND, ignore_errors=True)
    shutil.copytree(CLIENT, BUILT_FRONTEND / "client")
    # With this record of what the pages declared, Reflex need not evaluate them at start.
    shutil.copytree(WORK / "backend", BUILT_FRONTEND / "backend")
    STAMP.write_text(sources)


def digest(files: Iterable[Path]) -> str:
    result = hashlib.sha256()
    for file in sorted(files):
        result.update(f"{file.relative_to(ROOT)}\0".encode() + hashlib.sha256(file.read_bytes()).digest())
    return result.hexdigest()


def files_under(*folders: Path) -> list[Path]:
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


def _sources() -> list[Path]:
    generated = {"__pycache__", BUILT_FRONTEND.name, "external"}
    files = [ROOT / "rxconfig.py", ROOT / "requirements.txt", *files_under(PACKAGE, ROOT / "assets", LOCK)]
    return [file for file in files if generated.isdisjoint(file.relative_to(ROOT).parts)]


if __name__ == "__main__":
    click.command()(build_frontend)()
