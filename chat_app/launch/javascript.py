"""Finds the JavaScript tools that Reflex builds with."""

import os
import shutil
import subprocess

import platformdirs
from packaging.version import Version
from reflex.constants import Bun


def find_javascript_tools() -> None:
    """Use the bun on PATH, else its makers' npm package. With neither, Reflex downloads its own."""
    npm = shutil.which("npm")
    if npm and "NPM_CONFIG_REGISTRY" not in os.environ:
        # Left unset, Reflex ignores npm's configuration and races two public registries.
        os.environ["NPM_CONFIG_REGISTRY"] = _output(npm, "config", "get", "registry")
    bun = shutil.which("bun")
    if npm and not (bun and Version(_output(bun, "--version")) >= Version(Bun.MIN_VERSION)):
        folder = platformdirs.user_cache_path("threadfold", appauthor=False) / f"bun-{Bun.VERSION}"
        programs = folder / "node_modules" / ".bin"
        if not shutil.which("bun", path=programs):
            install = [npm, "install", "--prefix", folder, "--no-audit", "--no-fund", f"bun@{Bun.VERSION}"]
            subprocess.run(install, check=True)
        os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
