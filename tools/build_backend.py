"""setuptools, except that a wheel gets the built frontend."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    """Building the frontend imports the app."""
    lines = Path("requirements.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def build_wheel(*args: Any, **kwargs: Any) -> str:
    subprocess.run([sys.executable, "-m", "chat_app.launch.build"], check=True)
    # setuptools would pack what an earlier build left here.
    shutil.rmtree("build/lib", ignore_errors=True)
    return build_meta.build_wheel(*args, **kwargs)
