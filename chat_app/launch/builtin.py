"""Runs the built-in backend as a child process that only this process can use."""

import os
import secrets
import socket
import subprocess
import sys

from chat_app.launch.paths import ROOT
from chat_app.settings import ENV_PREFIX, get_settings

STOP_SECONDS = 60  # after a deletion it rewrites its databases before it exits


def start_builtin_backend() -> subprocess.Popen[bytes]:
    """Start it and point the settings at it. Requests wait in its socket's queue until it is up."""
    settings = get_settings()
    key = {f"{ENV_PREFIX}BACKEND_API_KEY": secrets.token_urlsafe(32)}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = ["--fd", str(listener.fileno()), "--data-dir", str(settings.data_dir)]
        if settings.model:
            arguments += ["--model", settings.model]
        process = subprocess.Popen(
            [sys.executable, "-m", "chat_app.local", *arguments],
            cwd=ROOT,
            env=os.environ | key,
            pass_fds=[listener.fileno()],
            # It exits when this pipe closes, so it cannot outlive us, however we die.
            stdin=subprocess.PIPE,
            # Ctrl-C must reach the UI first, which still needs its backend while it shuts down.
            start_new_session=True,
        )
        os.environ.update(key | {f"{ENV_PREFIX}BACKEND": f"http://127.0.0.1:{listener.getsockname()[1]}"})
    os.environ.pop(f"{ENV_PREFIX}MODEL", None)
    get_settings.cache_clear()
    return process


def stop_builtin_backend(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
