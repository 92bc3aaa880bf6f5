"""A TCP relay on loopback that misbehaves on request. It has its own thread, so any test can use it."""

import asyncio
import contextlib
import threading


class Relay:
    """Forwards to a loopback port. Give it an SSL context and it also ends TLS. A context manager."""

    def __init__(self, target_port, *, delay=0.0, tls=None):
        self.target_port = target_port
        # Seconds added in each direction. It can be changed at any time.
        self.delay = delay
        self._offline = False
        self._flowing = asyncio.Event()
        self._flowing.set()
        self._connections = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._server = self._run(asyncio.start_server(self._accept, "127.0.0.1", 0, ssl=tls))
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def drop(self):
        """Cut every open connection. New ones work."""
        self._run(self._drop())

    def go_offline(self):
        """Cut every open connection, and each new one, until `go_online`."""
        self._offline = True
        self.drop()

    def stall(self):
        """Hold all bytes and close nothing, as a sleeping laptop does, until `go_online`."""
        self._loop.call_soon_threadsafe(self._flowing.clear)

    def go_online(self):
        self._offline = False
        self._loop.call_soon_threadsafe(self._flowing.set)

    def close(self):
        self._loop.call_soon_threadsafe(self._server.close)
        self.go_offline()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _drop(self):
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def _accept(self, client_reader, client_writer):
        self._connections.add(asyncio.current_task())
        with contextlib.ExitStack() as cleanup, contextlib.suppress(OSError, ExceptionGroup, asyncio.CancelledError):
            cleanup.callback(self._connections.discard, asyncio.current_task())
            cleanup.callback(client_writer.transport.abort)
            if self._offline:
                return
            target_reader, target_writer = await asyncio.open_connection("127.0.0.1", self.target_port)
            cleanup.callback(target_writer.transport.abort)
            async with asyncio.TaskGroup() as tasks:
                for reader, writer in ((client_reader, target_writer), (target_reader, client_writer)):
                    # A queue between the two makes the delay a latency and not a limit on throughput.
                    queue = asyncio.Queue()
                    tasks.create_task(self._read(reader, queue))
                    tasks.create_task(self._write(queue, writer))

    async def _read(self, reader, queue):
        while data := await reader.read(65536):
            queue.put_nowait((self._loop.time() + self.delay, data))
        queue.put_nowait((self._loop.time() + self.delay, b""))

    async def _write(self, queue, writer):
        while True:
            due, data = await queue.get()
            await asyncio.sleep(due - self._loop.time())
            await self._flowing.wait()
            if not data:
                writer.close()
                await writer.wait_closed()
                return
            writer.write(data)
            await writer.drain()
