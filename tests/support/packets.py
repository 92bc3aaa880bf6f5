"""Reflex's socket protocol, as far as a tab without a browser needs it."""

import json

ROOT = "reflex___state____state"
PING, PONG = "2", "3"


def socket_address(port, token):
    return f"ws://127.0.0.1:{port}/_event/?token={token}&EIO=4&transport=websocket"


def opening(path, base_path=""):
    return f"40{base_path}/_event," + json.dumps({"event": _event(path, f"{ROOT}.hydrate_and_load", {})})


def calling(path, name, arguments, base_path=""):
    return f"42{base_path}/_event," + json.dumps(["event", _event(path, name, arguments)])


def _event(path, name, payload):
    return {"name": name, "payload": payload, "router_data": {"pathname": path, "asPath": path}}
