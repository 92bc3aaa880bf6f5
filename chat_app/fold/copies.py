"""Several sources hold copies of one message, each lacking something. These make one of them."""

from collections.abc import Iterable

from msgspec.structs import replace

from chat_app.fold.messages import Message, Prompt, Reply, Result, Stored, ToolReply
from chat_app.fold.text import Text, paged


def paired(sequence: Iterable[Stored]) -> tuple[dict[str, Message], dict[str, Result]]:
    """The messages in order, each tool result inside its call, and the results whose call is not among them."""
    messages: dict[str, Message] = {}
    orphans: dict[str, Result] = {}
    callers: dict[str, str] = {}  # some providers reuse call ids, so the latest caller is meant
    question: Text | None = None
    for item in sequence:
        if isinstance(item, Reply) and item.text == question and not item.calls:
            continue  # a backend may repeat its question as a reply
        question = paged(item.result.text) if isinstance(item, ToolReply) and item.result.question else None
        if not isinstance(item, ToolReply):
            messages[item.id] = merged(messages.get(item.id), item)
            if isinstance(item, Reply):
                callers |= {call.id: item.id for call in item.calls}
        elif isinstance(caller := messages.get(callers.get(item.call_id, "")), Reply):
            messages[caller.id] = with_results(caller, {item.call_id: item.result})
        else:
            orphans[item.call_id] = item.result
    return messages, orphans


def with_results(reply: Reply, results: dict[str, Result]) -> Reply:
    """Give each unfinished call its result. A result never changes, and the first copy seen is the fullest."""
    if not any(call.id in results and not call.result for call in reply.calls):
        return reply
    calls = tuple(call if call.result else replace(call, result=results.get(call.id)) for call in reply.calls)
    return replace(reply, calls=calls)


def merged(old: Message | None, new: Message) -> Message:
    """`new` wins on words; what only `old` knows is kept."""
    if isinstance(old, Prompt) and isinstance(new, Prompt):
        return replace(new, at=old.at or new.at, files=new.files or old.files, run_id=new.run_id or old.run_id)
    if isinstance(old, Reply) and isinstance(new, Reply):
        results = {call.id: call.result for call in old.calls if call.result}
        return replace(
            new,
            calls=tuple(replace(call, result=results.get(call.id, call.result)) for call in new.calls),
            stop_reason=new.stop_reason or old.stop_reason,
            reasoning=new.reasoning or old.reasoning,
            citations=new.citations or old.citations,
            # Later copies in thread state add the subagents' tokens to the caller's own.
            usage=old.usage if old.usage.total else new.usage,
            seconds=old.seconds if new.seconds is None else new.seconds,
            run_id=new.run_id or old.run_id,
            copied=new.copied or old.copied,
        )
    # Once its run's prompt has been compacted away, state no longer tells who wrote a message in the user's role.
    return old if isinstance(old, Reply) and not new.run_id and isinstance(new, Prompt) else new
