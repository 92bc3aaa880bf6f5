"""What a LangGraph thread's state tells beyond its messages, and what its runs tell about those."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from chat_app.backends.langchain.reader import Json, Reader, as_list, injected
from chat_app.fold.messages import Interrupt, Prompt, Stored
from chat_app.fold.outcome import RunRecord
from chat_app.fold.thread import Checkpoint


def completed(state: Json, thread: Json) -> Json:
    """After an edge that joins branches, the server's state lists no tasks. The thread still knows of the pause."""
    state = state | {"thread_metadata": thread.get("metadata") or {}}
    if state.get("tasks") or thread.get("status") != "interrupted":
        return state
    interrupts = [each for of_task in (thread.get("interrupts") or {}).values() for each in of_task]
    return state | {"interrupts": interrupts, "next": [""]}  # it does not say which node


def read_state(reader: Reader, state: Json) -> Checkpoint:
    values = state["values"] or {}
    raws = reader.listed(values)
    raws += _failed_calls(raws, state)
    held = {raw["id"] for raw in raws}
    inner = [raw for raw in _in_subgraphs(reader, state) if raw["id"] not in held]
    aside = (*reader.hidden(raws), *(raw["id"] for raw in inner))
    raws += [raw for raw in inner if raw["type"] != "human"]
    interrupts = reader.interrupts(pending_interrupts(state)) or breakpoint_in(state)
    run_id = str((state.get("metadata") or {}).get("run_id") or "")
    return Checkpoint(tuple(reader.messages(raws)), reader.values(values), interrupts, run_id, aside)


def pending_interrupts(state: Json) -> list[Json]:
    """The state goes on listing the interrupt of a task that has been answered and has finished."""
    finished = (task for task in as_list(state.get("tasks")) if task.get("result"))
    answered = {each.get("id") for task in finished for each in as_list(task.get("interrupts"))}
    return [each for each in as_list(state.get("interrupts")) if each.get("id") not in answered]


def breakpoint_in(state: Json) -> tuple[Interrupt, ...]:
    """A run that is going, or was stopped, has nodes left too. `attributed` drops those."""
    inner = (each for _, subgraph in _subgraphs(state) for each in breakpoint_in(subgraph))
    nodes = next((each.before for each in inner), tuple(dict.fromkeys(map(str, as_list(state.get("next"))))))
    return (Interrupt(f"breakpoint-{state.get('checkpoint_id')}", before=nodes),) if nodes else ()


def attributed(checkpoint: Checkpoint, records: Sequence[RunRecord]) -> Checkpoint:
    paused = bool(records) and records[-1].status == "success" and checkpoint.run_id in ("", records[-1].id)
    interrupts = tuple(each for each in checkpoint.interrupts if paused or not each.before)
    return replace(checkpoint, messages=tuple(_by_author(checkpoint.messages, records)), interrupts=interrupts)


def speaks_to_user(node: str) -> bool:
    """Middleware (titles, summaries) and tools call models too. Their nodes are `Name.hook` and `tools`."""
    return "." not in node and node != "tools"


def _by_author(messages: Sequence[Stored], records: Sequence[RunRecord]) -> Iterator[Stored]:
    """The user's messages are the runs' inputs. Before the first that is listed, nothing says otherwise."""
    inputs = [(record.id, record.prompt) for record in records if record.prompt and not record.prompt.answers]
    by_id = {prompt.id: index for index, (_, prompt) in enumerate(inputs)}
    reached = -1
    for message in messages:
        if isinstance(message, Prompt):
            later = (index for index in range(reached + 1, len(inputs)) if not inputs[index][1].id)
            if message.id in by_id:
                reached = by_id[message.id]
            elif (same := next((index for index in later if inputs[index][1].text == message.text), None)) is not None:
                reached, message = same, replace(message, run_id=inputs[same][0])
            elif reached >= 0:
                message = injected(message)
        yield message


def _subgraphs(state: Json) -> Iterator[tuple[str, Json]]:
    for task in as_list(state.get("tasks")):
        if isinstance(inner := task.get("state"), dict) and "values" in inner and not task.get("result"):
            yield str(task.get("name")), inner


def _in_subgraphs(reader: Reader, state: Json) -> Iterator[Json]:
    """A subgraph hands its messages to the thread only when it has finished."""
    for node, subgraph in _subgraphs(state):
        if speaks_to_user(node) and isinstance(subgraph["values"], dict):
            yield from reader.listed(subgraph["values"])
            yield from _in_subgraphs(reader, subgraph)


def _failed_calls(raws: list[Json], state: Json) -> list[Json]:
    """A tool that raises leaves no message. Its task has the error, and there is one task for each call that ran."""
    tasks = [task for task in as_list(state.get("tasks")) if task.get("name") == "tools"]
    caller = next((index for index in reversed(range(len(raws))) if raws[index].get("tool_calls")), None)
    if caller is None or not tasks:
        return []
    answered = {raw.get("tool_call_id") for raw in raws[caller:]}
    calls = [call for call in raws[caller]["tool_calls"] if call.get("id") not in answered]
    unfinished = [task for task in tasks if not task.get("result")]
    return [
        {"type": "tool", "id": task["id"], "tool_call_id": call.get("id"), "name": call.get("name")}
        | {"status": "error", "content": task["error"]}
        for call, task in (zip(calls, unfinished, strict=True) if len(calls) == len(unfinished) else ())
        if task.get("error") and not task.get("interrupts") and not str(task["error"]).startswith("CancelledError")
    ]
