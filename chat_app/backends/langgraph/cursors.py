"""Exact places in a LangGraph stream.

`langgraph dev` stamps frames with the millisecond, so several share an id, and a join skips all that have the id that
it is given. Our cursor is "<the id before>/<the id>/<how many had it so far>": we join one id earlier, and count.
"""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

from chat_app.backends.http.client import Frame

FROM_THE_START = "-1"


def join_after(cursor: str) -> str:
    return cursor.partition("/")[0] or FROM_THE_START


async def numbered(frames: AsyncGenerator[Frame], cursor: str) -> AsyncGenerator[Frame]:
    """The frames after `cursor`, each with a cursor as its id."""
    before, current, taken = cursor.split("/") if cursor.count("/") == 2 else ("", join_after(cursor), 0)
    taken, count = int(taken), 0
    async with aclosing(frames):
        async for frame in frames:
            if not frame.id:
                yield frame
                continue
            if _position(frame.id) < _position(current):
                count = 0  # what was published during a replay comes a second time
                continue
            if frame.id != current:
                before, current, taken, count = current, frame.id, 0, 0
            count += 1
            if count > taken:
                taken = count
                yield frame._replace(id=f"{before}/{current}/{count}")


def _position(frame_id: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d{1,20}", frame_id)] if frame_id != FROM_THE_START else []
