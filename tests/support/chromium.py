"""Finds the browser for the tests. `python -m tests.support.chromium` installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

NAMES = ("chromium", "chromium-browser", "google-chrome")


def find_chromium():
    """The one on PATH, or None for Playwright's own."""
    return next(filter(None, map(shutil.which, NAMES)), None)


def install_chromium():
    # Ubuntu's package only points to a snap, which a container cannot run.
    is_debian = Path("/etc/debian_version").exists() and "ubuntu" not in Path("/etc/os-release").read_text()
    if not find_chromium() and is_debian and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"])
        subprocess.run(["apt-get", "install", "-y", "-qq", "--no-install-recommends", "chromium"])
    if not find_chromium():
        subprocess.run([sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"], check=True)


if __name__ == "__main__":
    install_chromium()
