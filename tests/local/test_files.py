from urllib.parse import quote

from chat_app.local.demo.script import Reply
from chat_app.local.folder import OUTPUTS, UPLOADS, WORKSPACE

from .conftest import Script, T, calling, results

NOTE = f"{OUTPUTS}/潮 #1 100%?.md"
NOTE_URL = f"{T}/artifacts{quote(NOTE)}"


async def test_tools_and_downloads_stay_inside_the_threads_folder(serve, tmp_path):
    outside = tmp_path / "files" / "t2"
    outside.mkdir(parents=True)
    (outside / "private.txt").write_text("private")
    workspace = tmp_path / "files" / "t1" / "workspace"
    workspace.mkdir(parents=True)
    (workspace / "folder-link").symlink_to(outside)
    (workspace / "file-link").symlink_to(outside / "private.txt")
    paths = [
        f"{WORKSPACE}/../../t2/private.txt",
        "../../t2/private.txt",
        str(outside / "private.txt"),
        f"{WORKSPACE}/folder-link/private.txt",
        f"{WORKSPACE}/file-link",
    ]
    tools = {"ls": {}, "read_file": {}, "write_file": {"content": "x"}, "str_replace": {"old_str": "v", "new_str": "x"}}
    calls = [(name, {"path": path, **rest}) for path in paths for name, rest in tools.items()]
    client = await serve(Script(Reply(calls=calls)).agent)

    assert [result["content"][:20] for result in results(await client.say("Go"))] == ["Error: Access denied"] * 20
    for path in paths:
        assert (await client.get(f"{T}/artifacts/{quote(path.lstrip('/'), safe='')}")).status_code == 403
    assert (outside / "private.txt").read_text() == "private"


async def test_edits_of_one_step_land_in_order_and_are_listed_as_changes(serve):
    appends = [("write_file", {"path": NOTE, "content": f"{n}\r\n", "append": True}) for n in range(6)]
    edit = calling("str_replace", path=NOTE, old_str="3", new_str="three")
    client = await serve(Script(Reply(calls=appends), Reply("Written."), edit).agent)
    await client.say("Write")
    await client.say("Edit")
    assert (await client.get(NOTE_URL)).text == "0\r\n1\r\n2\r\nthree\r\n4\r\n5\r\n"
    changes = await client.json("GET", f"{T}/runs/{(await client.latest_run())['run_id']}/workspace-changes")
    (file,) = changes["files"]
    assert (file["path"], file["status"], file["additions"], file["deletions"]) == (NOTE, "modified", 1, 1)
    assert "\n-3\n+three\n" in file["diff"]


async def test_a_failed_tool_tells_the_model_why_and_hides_host_paths(serve, tmp_path):
    causes = {
        "Not UTF-8": ("read_file", {"path": f"{UPLOADS}/photo.png"}),
        "occurs 2 times": ("str_replace", {"path": f"{UPLOADS}/a.txt", "old_str": "a", "new_str": "b"}),
        "File exists": ("write_file", {"path": f"{UPLOADS}/a.txt/b.txt", "content": ""}),
        "not a file": ("write_file", {"path": OUTPUTS, "content": ""}),
        "File not found": ("present_files", {"filepaths": [NOTE]}),
        "Field required": ("read_file", {}),
    }
    script = Script(Reply(calls=list(causes.values())))
    client = await serve(script.agent)
    await client.post(f"{T}/uploads", files=[("files", ("photo.png", b"\x89PNG")), ("files", ("a.txt", b"aa"))])
    assert {result["status"] for result in results(await client.say("Go"))} == {"error"}
    for cause, told in zip(causes, script.last_prompt[2:], strict=True):
        assert cause in told
        assert str(tmp_path) not in told


async def test_a_file_is_served_in_ranges_and_saved_only_over_the_version_that_was_read(serve):
    client = await serve(Script(calling("write_file", path=NOTE, content="0123456789")).agent)
    await client.say("Write")
    part = await client.get(NOTE_URL, headers={"Range": "bytes=2-4"})
    assert (part.status_code, part.text) == (206, "234")
    edit = {"content": "new", "expected_sha256": part.headers["ETag"].strip('"')}
    assert (await client.put(NOTE_URL, json=edit)).status_code == 200
    assert (await client.put(NOTE_URL, json=edit | {"content": "stale"})).status_code == 412
    assert (await client.get(NOTE_URL)).text == "new"


async def test_uploads_keep_their_bytes_and_get_safe_distinct_names(serve):
    client = await serve()
    content = bytes(range(256))
    parts = [("files", (name, content)) for name in ("../a.html", "a.html")]
    files = (await client.post(f"{T}/uploads", files=parts)).json()["files"]
    assert [file["virtual_path"] for file in files] == [f"{UPLOADS}/a.html", f"{UPLOADS}/a_1.html"]
    served = await client.get(files[1]["artifact_url"])
    assert served.content == content
    assert served.headers["Content-Disposition"].startswith("attachment")
    await client.json("DELETE", f"{T}/uploads/a.html")
    assert (await client.json("GET", f"{T}/uploads/list"))["files"] == files[1:]


async def test_a_refused_upload_names_its_file_and_stores_nothing(serve, monkeypatch):
    monkeypatch.setattr("chat_app.local.routes.files.MAX_FILE_BYTES", 3)
    client = await serve()
    refused = await client.post(f"{T}/uploads", files=[("files", ("a", b"a")), ("files", ("big.bin", b"1234"))])
    assert refused.status_code == 413
    assert "big.bin" in refused.text
    assert (await client.post(f"{T}/uploads", files=[("files", ("a", b"a"))] * 11)).status_code == 413
    assert (await client.json("GET", f"{T}/uploads/list"))["files"] == []


async def test_only_the_model_sees_the_upload_notice(serve):
    script = Script()
    client = await serve(script.agent)
    await client.say("Read this", {"additional_kwargs": {"files": [{"filename": "a.txt", "size": 1}]}})
    assert f"{UPLOADS}/a.txt" in script.last_prompt[0]
    values = await client.values()
    assert values["messages"][0]["content"] == [{"type": "text", "text": "Read this"}]
    assert values["title"] == (await client.texts())[0] == "Read this"
