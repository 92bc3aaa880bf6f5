import socket

import pytest


@pytest.fixture
def target():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(10)
        yield listener


def connect(relay):
    return socket.create_connection(("127.0.0.1", relay.port), timeout=10)


def test_a_stalled_relay_delivers_everything_once_it_resumes(start_relay, target):
    relay = start_relay(target.getsockname()[1])
    relay.stall()
    with connect(relay) as client, target.accept()[0] as served:
        client.sendall(b"held")
        served.settimeout(0.05)
        with pytest.raises(TimeoutError):
            served.recv(4)
        relay.go_online()
        served.settimeout(10)
        assert served.recv(4) == b"held"


def test_an_offline_relay_cuts_old_and_new_connections(start_relay, target):
    relay = start_relay(target.getsockname()[1])
    with connect(relay) as old, target.accept()[0]:
        relay.go_offline()
        with connect(relay) as new:
            assert old.recv(1) == new.recv(1) == b""
    relay.go_online()
    with connect(relay) as client, target.accept()[0] as served:
        served.sendall(b"back")
        assert client.recv(4) == b"back"
