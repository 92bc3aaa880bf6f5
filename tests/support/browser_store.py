"""The browser's own store of rows, components/js/store.js, running in node."""

import atexit
import functools
import itertools
import json
import shutil
import subprocess
from pathlib import Path

import msgspec

from chat_app.launch.paths import PACKAGE
from chat_app.views.feed import PatchFeed
from tests.support.programs import required
from tests.support.stack import new_window

_names = itertools.count()


@functools.cache
def _node():
    command = [required(shutil.which("node"), "node"), Path(__file__).with_suffix(".mjs")]
    process = subprocess.Popen(
        [*command, PACKAGE / "components" / "js" / "store.js"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    atexit.register(process.communicate)
    return process


def applied(name, patch):
    """The rows that the store of that name then draws."""
    _node().stdin.write(msgspec.json.encode([name, patch]) + b"\n")
    _node().stdin.flush()
    return json.loads(_node().stdout.readline())


class Mirror:
    """A window of rows, and a browser that applies all its patches."""

    def __init__(self):
        self.window, self.rows = new_window(), []
        self._name, self._feed = next(_names), PatchFeed()

    def follow(self, turns):
        ops = self.window.update(turns)
        if patch := self._feed.patch("", self.window.rows, ops):
            self.rows = applied(self._name, patch)
        assert self.rows == json.loads(msgspec.json.encode(self.window.rows))
