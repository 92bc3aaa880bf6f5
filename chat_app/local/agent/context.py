"""What one run hands to its tools."""

import asyncio
from dataclasses import dataclass, field

from ..folder import Folder


@dataclass
class RunContext:
    folder: Folder
    file_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Calls of one step run at once, so file tools queue here: two edits of a file must both land, in order."""
