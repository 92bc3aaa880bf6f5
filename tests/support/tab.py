"""A tab without a browser: it speaks Reflex's socket protocol, and keeps all that the server says."""

import threading
import uuid
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import packets
from tests.support.servers import wait_until


def name_of(state, handler):
    return f"{state.get_full_name()}.{handler}"


class Tab:
    """A context manager. Raises websockets' InvalidStatus if the socket is refused."""

    def __init__(self, server, headers=None, path="/", token=None, base_path=""):
        self.path, self.token = path, token or str(uuid.uuid4())
        self.frames = []
        self._base_path = base_path
        self.closed = threading.Event()
        address = packets.socket_address(server.port, self.token)
        self.socket = connect(address, additional_headers=headers, proxy=None, max_size=None).__enter__()
        self.socket.recv(15)
        self.socket.send(packets.opening(path, base_path))
        threading.Thread(target=self._listen, daemon=True).start()
        self.wait_for('"delta"')

    @property
    def heard(self):
        return "\n".join(self.frames)

    def call(self, name, /, **arguments):
        self.socket.send(packets.calling(self.path, name, arguments, self._base_path))

    def wait_for(self, text):
        wait_until(lambda: text in self.heard, repr(text), timeout=30)
        return self

    def _listen(self):
        with suppress(ConnectionClosed):
            for frame in self.socket:
                if frame == packets.PING:
                    self.socket.send(packets.PONG)
                else:
                    self.frames.append(frame)
        self.closed.set()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.socket.close()
