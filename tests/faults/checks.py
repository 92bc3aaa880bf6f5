"""What must hold of a transcript at every moment, and at the end, judged by the agent's own account."""

from chat_app.fold.messages import Prompt
from chat_app.fold.reducer import MISSING
from chat_app.fold.text import joined

ENDINGS = {"success": "succeeded", "interrupted": "stopped", "error": "failed"}


def check_moment(agent, turns, ended=False):
    shown = [key for turn in turns for key in turn.order]
    assert len(shown) == len(set(shown)), f"doubled: {shown}"
    # Frames that lag behind loaded state give no clue to the place of what state lacks. It may show late
    # until the retry withdraws it, or until history has it.
    shown = [key for key in shown if ended or not (agent.truth[key].abandoned or agent.truth[key].unlisted)]
    assert shown == [key for key in agent.truth if key in shown], f"misplaced: {shown}"
    for turn in turns:
        owners = {agent.truth[key].prompt_id for key in turn.order}
        assert len(owners) <= 1, f"misplaced in another turn: {turn.order}"
        for key in turn.order:
            _check_text(turn.messages[key], agent.truth[key].text)
        for run in (agent.runs[key] for key in owners if key in agent.runs):
            assert turn.active or run.status != "running", f"shown as {turn.status} while it runs: {turn.order}"


def _check_text(message, said):
    if isinstance(message, Prompt) or message.stored:
        assert joined(message.text) == said, f"altered: {message}"
        return
    first, *later = joined(message.text).split(MISSING)
    assert said.startswith(first), f"doubled or lost with no mark: {message}"
    rest = said.removeprefix(first)
    for piece in filter(None, later):
        assert piece in rest, f"doubled or lost with no mark: {message}"
        rest = rest.partition(piece)[2]


def stored_keys(turns):
    messages = (turn.messages[key] for turn in turns for key in turn.order)
    return {each.id for each in messages if isinstance(each, Prompt) or each.stored}


def check_end(agent, turns):
    check_moment(agent, turns, ended=True)
    lost = {key for key, said in agent.truth.items() if said.stored} - stored_keys(turns)
    assert not lost, f"lost: {lost}"
    for turn in turns:
        assert turn.prompt, f"a turn with no prompt: {turn.order}"
        assert not turn.orphans, f"results with no call: {turn.orphans}"
        for reply in turn.replies():
            results = {call.id: call.result.text for call in reply.calls if call.result}
            assert results == agent.truth[reply.id].results, f"wrong results: {reply}"
        if run := agent.runs.get(agent.truth[turn.prompt.id].prompt_id):
            assert turn.status == ENDINGS[run.status], f"{run.status} shown as {turn.status}"
        allowed = [] if turn.status == "succeeded" else [turn.last_reply]
        assert turn.drafts() in ([], allowed), f"an abandoned draft stayed: {turn.order}"
