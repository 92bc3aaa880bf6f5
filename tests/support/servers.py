"""Runs the real `threadfold` command."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from chat_app.launch.build import build_frontend
from chat_app.launch.paths import ROOT

READY = "Threadfold is ready at"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what, timeout=60):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}")
        time.sleep(0.02)
    return result


def command_environment(extra=None):
    """Ours, without the settings of whoever runs the tests."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("THREADFOLD_")}
    return inherited | {"PYTHONPATH": str(ROOT)} | (extra or {})


class Threadfold:
    """The command on a free port, with the built-in backend unless `backend` is a URL. A context manager."""

    def __init__(self, backend=None, *, args=(), env=None, data_dir=None, port=None):
        self._scratch = tempfile.TemporaryDirectory(prefix="threadfold-")
        self._log = Path(self._scratch.name) / "log"
        self.data_dir = Path(data_dir or Path(self._scratch.name) / "data")
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.args = ["--port", str(self.port), "--data-dir", str(self.data_dir), *args]
        if backend:
            self.args += ["--backend", backend]
        self.env = env
        self.process = None

    @property
    def log(self):
        """All that it has printed, across restarts."""
        return self._log.read_text(encoding="utf-8", errors="replace") if self._log.exists() else ""

    def start(self):
        """Returns once it serves. After `kill` or `stop`, it comes back with the same port and data."""
        build_frontend()
        starts = self.log.count(READY)
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "chat_app", *self.args],
                cwd=self._scratch.name,
                env=command_environment(self.env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            wait_until(lambda: self.log.count(READY) > starts or self.process.poll() is not None, "threadfold")
            if self.process.poll() is not None:
                raise RuntimeError(f"threadfold exited with {self.process.returncode}:\n{self.log}")
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self, signal_number=signal.SIGTERM):
        """Returns the exit code."""
        self.process.send_signal(signal_number)
        try:
            return self.process.wait(20)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        """A crash, then a start."""
        self.kill()
        return self.start()

    def close(self):
        if self.process:
            self.stop()
        self._scratch.cleanup()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.close()
