"""A throwaway PostgreSQL cluster on a free loopback port, and fixtures that hand out empty databases in it."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest

from tests.support.programs import required
from tests.support.servers import free_port, wait_until


def find_programs():
    """Debian keeps the server's programs off PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    required(found, "PostgreSQL's server programs (`initdb`)")
    return Path(found).resolve().parent


class Postgres:
    """A context manager. After `stop`, `start` brings it back with the same port and data."""

    def __init__(self):
        self.port = free_port()
        self._programs = find_programs()
        self._scratch = tempfile.TemporaryDirectory(prefix="threadfold-postgres-")
        self._log = Path(self._scratch.name) / "log"
        self._process = None
        self._options = {"cwd": self._scratch.name, "stdin": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self._options["user"] = "nobody"
            shutil.chown(self._scratch.name, "nobody")

    def url(self, name="postgres"):
        return f"postgresql://threadfold@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """Returns the URL of an empty one."""
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        settings = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-c", "fsync=off"]
        with self._log.open("ab") as log:
            command = [self._programs / "postgres", "-D", "data", *settings]
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._options)
        wait_until(self._answers, "PostgreSQL")

    def stop(self):
        self._process.send_signal(signal.SIGINT)  # does not wait for clients to leave
        self._process.wait(30)

    def _answers(self):
        if self._process.poll() is not None:
            raise RuntimeError(f"PostgreSQL exited:\n{self._log.read_text(errors='replace')}")
        try:
            psycopg.connect(self.url(), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True

    def __enter__(self):
        settings = ["-U", "threadfold", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        command = [self._programs / "initdb", "-D", "data", *settings]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._options)
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        self._scratch.cleanup()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """Runs a test on both databases. As in the settings, None means SQLite."""
    return request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
