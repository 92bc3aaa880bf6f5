"""An event loop whose clock jumps to the next timer, so that tests keep the product's real delays and take no time."""

import asyncio
import functools
import selectors

LONGEST_TEST_SECONDS = 3600


class _Jumping(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task is waiting, and no timer is set"
        self.now += timeout
        assert self.now < LONGEST_TEST_SECONDS, "the test never ends"
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    """It has no sockets and no threads, so the same test always takes the same course."""

    def __init__(self):
        self._clock = _Jumping()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now

    def run_in_executor(self, executor, func, *args):
        async def work():
            return func(*args)

        return self.create_task(work())


def simulated(test):
    """Makes an async function a plain one that runs on the virtual clock."""

    @functools.wraps(test)
    def run(*args, **kwargs):
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            return runner.run(test(*args, **kwargs))

    return run


async def idle():
    """Returns once every other task is waiting."""
    await asyncio.sleep(0.001)


async def until(condition, seconds=60):
    """Returns how long it took."""
    clock = asyncio.get_running_loop().time
    began, step = clock(), 0.001
    while not condition():
        assert clock() - began < seconds, f"still not so after {seconds} s"
        await asyncio.sleep(step)
        step = min(step * 2, 0.1)
    return clock() - began
