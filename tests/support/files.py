"""Artifact routes for the stand-in gateway, and an agent that writes files."""

import hashlib
import json

from starlette.responses import FileResponse, PlainTextResponse

from tests.support.conversation import call, message, new_id, result
from tests.support.gateway import refusal

OUTPUTS = "/mnt/user-data/outputs"


class Folder:
    """Every thread's outputs, kept in `directory`."""

    def __init__(self, gateway, directory):
        self.directory = directory
        self._gateway = gateway
        gateway.on("GET", "/artifacts/", self._read)
        gateway.on("PUT", "/artifacts/", self._save)

    def put(self, name, content):
        file = self.directory / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return f"{OUTPUTS}/{name}"

    def thread_with(self, files, title="With files"):
        thread = self._gateway.new_thread(title, turns=1)
        thread.state["artifacts"] = [self.put(name, content) for name, content in files.items()]
        return thread

    def _file(self, request):
        return self.directory / request.scope["path"].partition(f"/artifacts{OUTPUTS}/")[2]

    async def _read(self, request):
        file = self._file(request)
        if not file.is_file():
            return refusal(404)
        if request.query_params.get("download") != "true":  # as DeerFlow 2.0 does
            return PlainTextResponse(file.read_text(encoding="utf-8"))
        return FileResponse(file, media_type="text/html")

    async def _save(self, request):
        file, body = self._file(request), await request.json()
        if hashlib.sha256(file.read_bytes()).hexdigest() != body["expected_sha256"]:
            return refusal(412)
        file.write_bytes(body["content"].encode())
        return {}


class Writing:
    """A `write_file` call whose content streams."""

    def __init__(self, run, name):
        self._run, self._reply_id = run, new_id()
        self._call = call("write_file", path=f"{OUTPUTS}/{name}", content="")
        self._send(json.dumps(self._call["args"]).removesuffix('"}'), name="write_file", id=self._call["id"])

    def add(self, text):
        self._call["args"]["content"] += text
        self._send(json.dumps(text)[1:-1])
        return self

    def end(self, answer="OK", **args):
        self._call["args"] |= args
        self._run.commit(message("ai", "", id=self._reply_id, tool_calls=[self._call]))
        self._run.commit(result(self._call, answer))

    def _send(self, fragment, **head):
        self._run.chunk(
            self._reply_id, tool_call_chunks=[{"name": None, "id": None, "args": fragment, "index": 0} | head]
        )
