"""The model that a user's tabs on one thread share."""

import asyncio
from contextlib import AsyncExitStack
from functools import partial

from chat_app.backends.errors import SignedOut
from chat_app.backends.users import ANYONE, User
from tests.support.clock import simulated, until
from tests.support.inprocess import InProcessGateway
from tests.support.stack import Stack, words


async def requests_of_idle_tabs(count):
    gateway = InProcessGateway()
    thread = gateway.new_thread(turns=2)
    async with Stack(gateway) as stack, AsyncExitStack() as tabs:
        for _ in range(count):
            await tabs.enter_async_context(stack.open_threads.opened(ANYONE.id, thread.id, stack.backend))
            await asyncio.sleep(1)
        gateway.requests.clear()
        await asyncio.sleep(61)
        return len(gateway.requests)


@simulated
async def test_five_idle_tabs_cost_the_backend_what_one_does():
    assert await requests_of_idle_tabs(5) == await requests_of_idle_tabs(1) > 0


@simulated
async def test_a_model_outlasts_a_tab_and_its_login_and_ends_with_the_last():
    gateway = InProcessGateway()
    thread = gateway.new_thread(turns=1)

    async def signed_out():
        raise SignedOut("Gone", 401)

    async with Stack(gateway) as stack:
        async with stack.open_threads.opened(ANYONE.id, thread.id, stack.backend) as model:
            async with stack.open_threads.opened(ANYONE.id, thread.id, signed_out) as same:
                await until(lambda: model.loaded)
            thread.start_elsewhere("More").answer("Yes")
            await until(lambda: words(model.turns)[2:] == ["More", "Yes"])
            assert same is model
        gateway.requests.clear()
        await asyncio.sleep(60)
        assert (gateway.requests, model.turns) == ([], [])


@simulated
async def test_another_user_gets_nothing_of_an_open_model():
    gateway = InProcessGateway()
    thread = gateway.new_thread(turns=1, metadata={"threadfold_owner": "ann"})
    ann, bob = (User(name, owns_threads=True) for name in ("ann", "bob"))
    async with Stack(gateway) as stack, AsyncExitStack() as tabs:
        hers, his = [
            await tabs.enter_async_context(stack.open_threads.opened(each.id, thread.id, partial(stack.backend, each)))
            for each in (ann, bob)
        ]
        await until(lambda: hers.loaded and his.problem)
        assert (len(hers.turns), his.turns) == (1, [])
