"""Work that goes on for as long as the process does."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

logger = logging.getLogger(__name__)


async def repeat(job: Callable[[], Awaitable[None]], seconds: float) -> None:
    """Runs `job` again `seconds` after each time that it ends. A failure is logged, and does not end the repeating."""
    while True:
        try:
            await job()
        except Exception:
            logger.exception("The background job %s failed, and will run again", job.__qualname__)
        await asyncio.sleep(seconds)
