from pathlib import Path

from chat_app.fold import events as ev
from chat_app.fold.messages import Call, Prompt, Reply, Result
from chat_app.render.files.paths import FileUrls
from chat_app.render.replay.transcript import Replay
from chat_app.render.transcript.turns import RenderOptions

EXPORTED = Path(__file__).with_name("subtasks.jsonl")
LOOK = RenderOptions(FileUrls("", "t"))
OPENING = [ev.RunStarted(), ev.UserMessageCreated(Prompt("p", "Go"))]


def numbered(changes):
    """One event a second."""
    return [ev.Event("run", seq, 1000.0 + seq, change) for seq, change in enumerate(changes, 1)]


def replay_of(events, look=LOOK):
    replay = Replay(look)
    replay.extend(events)
    return replay


def tool_step(name, command, output, ok=True):
    return [
        ev.CallStarted(name, name, "bash"),
        ev.ArgumentDelta(name, name, "command", command),
        ev.MessageStored(Reply(name, calls=(Call(name, "bash", {"command": (command,)}),), stored=True)),
        ev.CallFinished(name, Result("bash", ok, output)),
    ]
