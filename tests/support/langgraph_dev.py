"""Runs a real `langgraph dev` on loopback, with the graphs in tests/langgraph/server."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from chat_app.launch.paths import ROOT
from tests.support.servers import free_port, wait_until

SOURCE = ROOT / "tests" / "langgraph" / "server"
ENVIRONMENT = ROOT / "build" / "langgraph-env"
GRAPHS = {"graphs": ("agent", "per_call", "forgetful", "handmade", "nested"), "shapes": ("shaped", "topical")}
OFFLINE = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "true",
    "LANGSMITH_TRACING": "false",
}


def install():
    """Once for each version of the requirements."""
    requirements = SOURCE / "requirements.txt"
    stamp = ENVIRONMENT / f"installed-{hashlib.sha256(requirements.read_bytes()).hexdigest()[:16]}"
    if not stamp.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", ENVIRONMENT], check=True)
        pip = [ENVIRONMENT / "bin" / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--requirement", requirements], check=True)
        stamp.touch()
    return ENVIRONMENT / "bin" / "langgraph"


class LangGraphDev:
    """A context manager."""

    def __init__(self, port=None):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def hold(self):
        """A message whose answer stops halfway, and the function that lets it go on."""
        gate = self.folder / uuid.uuid4().hex[:8]
        return f"hold {gate.name}", gate.touch

    @contextmanager
    def shaped(self, *stages, reducer="add_messages"):
        """The name of an assistant whose graph has these stages, as server/shapes.py describes them."""
        name, shape = uuid.uuid4().hex, json.dumps({"stages": stages, "reducer": reducer})
        body = {"graph_id": "shaped", "name": name, "config": {"configurable": {"shape": shape}}}
        made = httpx.post(f"{self.url}/assistants", json=body, trust_env=False, timeout=60).raise_for_status().json()
        try:
            yield name
        finally:
            httpx.delete(f"{self.url}/assistants/{made['assistant_id']}", trust_env=False, timeout=60)

    def deployed(self):
        """The targets that the `deploy` tool has run for since the last call of this."""
        record = self.folder / "deployed"
        targets = record.read_text().split() if record.exists() else []
        record.unlink(missing_ok=True)
        return sorted(targets)

    def __enter__(self):
        command = [install(), "dev", "--no-browser", "--no-reload", "--allow-blocking", "--host", "127.0.0.1"]
        self.folder = Path(tempfile.mkdtemp(prefix="langgraph-"))
        for file in SOURCE.glob("*.py"):
            shutil.copy(file, self.folder)
        graphs = {name: f"./{module}.py:{name}" for module, names in GRAPHS.items() for name in names}
        config = {"dependencies": ["."], "graphs": graphs}
        (self.folder / "langgraph.json").write_text(json.dumps(config))
        with (self.folder / "log").open("wb") as log:
            self._process = subprocess.Popen(
                [*command, "--port", str(self.port), "--n-jobs-per-worker", "16"],
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], "HOME": str(self.folder), **OFFLINE},  # so no one's keys get in
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            wait_until(self._serves, "langgraph dev", timeout=180)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        shutil.rmtree(self.folder)

    def _serves(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"langgraph dev exited:\n{(self.folder / 'log').read_text()}")
        try:
            return httpx.get(f"{self.url}/ok", trust_env=False).is_success
        except httpx.TransportError:
            return False


@pytest.fixture(scope="session")
def langgraph():
    with LangGraphDev() as server:
        yield server


if __name__ == "__main__":
    install()
