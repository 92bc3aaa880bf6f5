"""Start the built-in backend. Everything that can be refused is checked before the slow imports."""

import argparse
import contextlib
import fcntl
import os
import socket
import sys
import threading
from pathlib import Path

from .agent.providers import ModelSpec

KEY_VARIABLE = "THREADFOLD_BACKEND_API_KEY"
TRACING_VARIABLES = ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2")


def main() -> None:
    options = _parse_options()
    os.umask(0o077)
    try:
        spec = ModelSpec.parse(options.model) if options.model else None
        if not (api_key := os.environ.get(KEY_VARIABLE)):
            raise ValueError(f"{KEY_VARIABLE} is not set. It is the key that every request must carry.")
        _claim(options.data_dir)
        if options.fd is None:
            listener = socket.create_server(("127.0.0.1", options.port))
        else:
            listener = socket.socket(fileno=options.fd)
            threading.Thread(target=_exit_with_parent, daemon=True).start()
    except (ValueError, OSError) as error:
        sys.exit(str(error))

    # Tracing switched on in the shell for some other project would upload every conversation.
    for name in TRACING_VARIABLES:
        os.environ.pop(name, None)

    import uvicorn

    from .agent.graph import Agent
    from .app import create_app
    from .demo.model import DemoModel

    agent = Agent(spec.load(), spec.name) if spec else Agent(DemoModel(), "demo", demo=True)
    app = create_app(agent, options.data_dir, api_key, replay_window=options.replay_window)
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1, timeout_keep_alive=60)
    uvicorn.Server(config).run([listener])


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m chat_app.local", description="Threadfold's built-in backend.")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--fd", type=int, help="serve on this inherited listening socket, until stdin closes")
    where.add_argument("--port", type=int, help="serve on this port of 127.0.0.1")
    parser.add_argument("--data-dir", type=Path, required=True, help="where threads and files are kept")
    parser.add_argument("--model", metavar="PROVIDER:NAME", help="without it, a scripted demo plays")
    parser.add_argument("--replay-window", type=int, default=256, help="frames of a run kept for rejoining")
    options = parser.parse_args()
    if options.replay_window < 1:
        parser.error("--replay-window must be at least 1")
    return options


def _claim(data_dir: Path) -> None:
    """Hold the folder until exit: a second process would take this one's live runs for orphans."""
    data_dir.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(data_dir / "backend.lock", os.O_CREAT | os.O_RDWR, 0o600), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ValueError(f"Another Threadfold is using {data_dir}. Stop it, or give another --data-dir.") from None


def _exit_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    # Nobody is left to answer. Every write is a SQLite commit, and the next start closes unfinished runs.
    os._exit(0)


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
