"""Serves the built frontend and the app from one process."""

import contextlib
import errno
import gc
import os
import signal
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

import click
import uvicorn
from starlette.types import ASGIApp

from chat_app.launch.build import build_frontend, is_checkout
from chat_app.launch.builtin import start_builtin_backend, stop_builtin_backend
from chat_app.launch.exposure import check_exposure
from chat_app.launch.logs import set_up_logging
from chat_app.launch.paths import BUILT_FRONTEND
from chat_app.redaction import load_token_rules
from chat_app.settings import ENV_PREFIX, Settings, SettingsError, get_settings


class Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if not self.should_exit:
            click.echo(f"Threadfold is ready at {_address(get_settings())}")


def serve() -> None:
    settings = get_settings()
    set_up_logging(settings)
    check_exposure(settings)
    # uvicorn raises the signal again after its shutdown; as an exception, it lets the cleanup below run.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), _listen(settings) as listener:
        if settings.metrics_port:
            _check_metrics_port(settings.metrics_host, settings.metrics_port)
        load_token_rules()
        if is_checkout():
            build_frontend()
        if not settings.replay_file:
            prepare_data_dir(settings.data_dir)
        builtin = not settings.backend and not settings.replay_file
        with _builtin_backend() if builtin else contextlib.nullcontext(threading.Event()) as backend_died:
            server = Server(_server_config(_load_app(), settings))
            threading.Thread(target=_stop_when, args=(backend_died, server), daemon=True).start()
            server.run([listener])
            if backend_died.is_set():
                raise click.ClickException("The built-in backend stopped. Its message is above.")
            if not server.started:
                raise click.ClickException("Threadfold could not start. The cause is above.")


def prepare_data_dir(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SettingsError(f"{ENV_PREFIX}DATA_DIR: cannot make the folder {folder}: {error.strerror}.") from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise SettingsError(f"{ENV_PREFIX}DATA_DIR: cannot write in {folder}.")
    # Conversations stay private even in a folder that already existed and that others can list.
    os.umask(0o077)


def _check_metrics_port(host: str, port: int) -> None:
    try:
        _bind(host, port).close()
    except OSError as error:
        raise SettingsError(
            f"{ENV_PREFIX}METRICS_PORT: cannot listen on {host}, port {port}: {error.strerror}."
        ) from None


def _bind(host: str, port: int) -> socket.socket:
    return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)


def _listen(settings: Settings) -> socket.socket:
    try:
        return _bind(settings.host, settings.port)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"Port {settings.port} is in use. Stop what is using it, or pick another with --port."
        else:
            message = f"{ENV_PREFIX}HOST: cannot listen on {settings.host}, port {settings.port}: {error.strerror}."
        raise click.ClickException(message) from None


@contextlib.contextmanager
def _builtin_backend() -> Iterator[threading.Event]:
    process = start_builtin_backend()
    died = threading.Event()

    def thread_model() -> None:
        process.wait()
        died.set()

    threading.Thread(target=thread_model, daemon=True).start()
    try:
        yield died
    finally:
        stop_builtin_backend(process)


def _stop_when(event: threading.Event, server: Server) -> None:
    event.wait()
    server.should_exit = True


def _load_app() -> ASGIApp:
    os.environ.update(
        {
            "REFLEX_ENV_MODE": "prod",
            "REFLEX_BACKEND_ONLY": "1",
            "REFLEX_WEB_WORKDIR": str(BUILT_FRONTEND),
            "__REFLEX_SKIP_COMPILE": "1",
        }
    )
    # Loading makes only objects that live for good, so collecting them is wasted time, now and later.
    gc.disable()
    # Reflex runs the rxconfig.py of the current folder, which must be ours and not one that the user stands in.
    with contextlib.chdir(Path(__file__).parent):
        from chat_app.chat_app import app
        from chat_app.web.app import wrap
        from chat_app.web.frontend import Frontend

        def with_frontend(reflex: ASGIApp) -> ASGIApp:
            return wrap(Frontend(reflex, BUILT_FRONTEND / "client", get_settings().base_path))

        app.api_transformer = with_frontend
        asgi_app = app()
    gc.freeze()
    # Streaming makes many short-lived objects, and at the default threshold it keeps the collector busy.
    # That makes full collections rare, and only those free a closed tab, so they get a larger share.
    gc.set_threshold(20_000, 1, 1)
    gc.enable()
    return asgi_app


def _server_config(app: ASGIApp, settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        lifespan="on",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="websockets-sansio",
        ws_max_size=settings.socket_buffer_bytes,
        ws_per_message_deflate=False,
        # Socket.IO sends its own pings.
        ws_ping_interval=None,
        timeout_graceful_shutdown=2,
    )


def _address(settings: Settings) -> str:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    local = f"http://{host}:{settings.port}{settings.base_path}/"
    return f"{settings.public_url}/ (listening at {local})" if settings.public_url else local
