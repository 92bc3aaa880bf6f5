import asyncio
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from chat_app.local.demo.script import FILES

from .conftest import KEY, Client, Script

COMMAND = [sys.executable, "-m", "chat_app.local"]
OPTIONS = {
    "cwd": Path(__file__).parents[2],
    "env": {"PATH": os.environ["PATH"], "THREADFOLD_BACKEND_API_KEY": KEY},
}


@asynccontextmanager
async def started(data_dir):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = ["--fd", str(listener.fileno()), "--data-dir", data_dir]
        process = await asyncio.create_subprocess_exec(
            *COMMAND, *arguments, pass_fds=[listener.fileno()], stdin=subprocess.PIPE, **OPTIONS
        )
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    try:
        async with Client(base_url=url, headers={"X-Api-Key": KEY}, timeout=60, trust_env=False) as client:
            yield client
    finally:
        process.stdin.close()
        assert await asyncio.wait_for(process.wait(), 30) == 0


def refusal(data_dir, *arguments):
    command = [*COMMAND, "--port", "0", "--data-dir", data_dir, *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=30, **OPTIONS)
    assert finished.returncode == 1
    (line,) = finished.stderr.splitlines()
    return line


async def test_it_ends_with_its_parent_and_the_next_start_closes_the_run_it_left(serve, tmp_path):
    async with started(tmp_path) as client:
        await client.json("POST", "/api/threads", {"thread_id": "t1"})
        assert "Another Threadfold" in refusal(tmp_path)
        run_id = await client.start(FILES)
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}

    script = Script()
    client = await serve(script.agent)
    run = await client.latest_run()
    assert (run["status"], run["stop_reason"]) == ("error", "orphan_recovered")
    assert [frame.event for frame in await client.join(run_id)] == ["end"]
    await client.say("Still there?")
    assert (script.last_prompt[0], script.last_prompt[-1]) == (FILES, "Still there?")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("gpt", "openai:NAME"),
        ("openai:", "openai:NAME"),
        ("openai:x", "OPENAI_API_KEY"),
        ("anthropic:x", "ANTHROPIC_API_KEY"),
    ],
)
def test_a_model_that_cannot_work_is_refused_in_one_line(tmp_path, model, cause):
    assert cause in refusal(tmp_path, "--model", model)
