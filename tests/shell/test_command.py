"""The real command, in a process of its own."""

import signal
import socket
import stat
import subprocess
import sys

import httpx
import pytest

from tests.support.servers import command_environment, free_port, wait_until


@pytest.fixture
def run(tmp_path):
    def run_command(*args):
        command = [sys.executable, "-m", "chat_app", "--data-dir", tmp_path / "data", *args]
        return subprocess.run(command, env=command_environment(), capture_output=True, text=True, timeout=120)

    return run_command


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def children(pid):
    return subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state != "" and not state.startswith("Z")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--backend", "localhost:1", "--model", "openai:any"], "cannot go with --backend"),
        (["--host", "0.0.0.0"], "Set THREADFOLD_OIDC_ISSUER"),
    ],
)
def test_bad_flags_get_a_plain_message(run, args, message):
    result = run(*args)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_busy_port_is_named(run):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = run("--port", str(port))
    assert result.returncode == 1
    assert f"Port {port} is in use" in result.stderr


def test_a_data_folder_that_cannot_be_made_is_named(run, tmp_path):
    (tmp_path / "data").write_text("a file")
    result = run("--port", str(free_port()))
    assert result.returncode == 1
    assert "THREADFOLD_DATA_DIR" in result.stderr


def test_it_stops_when_the_built_in_backend_does(run):
    result = run("--port", str(free_port()), "--model", "no-such-provider:model")
    assert result.returncode == 1
    assert "no-such-provider" in result.stderr
    assert "The built-in backend stopped" in result.stderr


def test_it_serves_privately_and_stops_cleanly_on_either_signal(start_threadfold):
    server = start_threadfold(f"http://127.0.0.1:{free_port()}")
    assert httpx.get(f"{server.url}/chat/any", trust_env=False).status_code == 200
    assert stat.S_IMODE(server.data_dir.stat().st_mode) == 0o700
    assert server.stop(signal.SIGINT) == 0
    assert server.start().stop(signal.SIGTERM) == 0
    assert server.log == f"Threadfold is ready at {server.url}/\n" * 2


def test_killing_it_leaves_nothing_running(start_threadfold):
    server = start_threadfold()
    (backend,) = children(server.process.pid)
    server.kill()
    assert not is_listening(server.port)
    wait_until(lambda: not is_running(backend), "the built-in backend to exit")
