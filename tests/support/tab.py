"""A tab without a browser: it speaks Reflex's socket protocol, and keeps all that the server says."""

import json
import threading
import uuid
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.servers import wait_until

HYDRATE = "reflex___state____state.hydrate_and_load"


def name_of(state, handler):
    return f"{state.get_full_name()}.{handler}"


class Tab:
    """A context manager. Raises websockets' InvalidStatus if the socket is refused."""

    def __init__(self, server, headers=None, path="/", token=None, base_path=""):
        self.path, self.token = path, token or str(uuid.uuid4())
        self.frames = []
        self._namespace = f"{base_path}/_event"
        self.closed = threading.Event()
        address = f"ws://127.0.0.1:{server.port}/_event/?token={self.token}&EIO=4&transport=websocket"
        self.socket = connect(address, additional_headers=headers, proxy=None, max_size=None).__enter__()
        self.socket.recv(15)
        self.socket.send(f"40{self._namespace}," + json.dumps({"event": self._event(HYDRATE, {})}))
        threading.Thread(target=self._listen, daemon=True).start()
        self.wait_for('"delta"')

    @property
    def heard(self):
        return "\n".join(self.frames)

    def call(self, name, /, **arguments):
        self.socket.send(f"42{self._namespace}," + json.dumps(["event", self._event(name, arguments)]))

    def wait_for(self, text):
        wait_until(lambda: text in self.heard, repr(text), timeout=30)
        return self

    def _event(self, name, payload):
        return {"name": name, "payload": payload, "router_data": {"pathname": self.path, "asPath": self.path}}

    def _listen(self):
        with suppress(ConnectionClosed):
            for frame in self.socket:
                if frame == "2":
                    self.socket.send("3")
                else:
                    self.frames.append(frame)
        self.closed.set()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.socket.close()
