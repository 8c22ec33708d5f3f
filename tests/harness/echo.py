"""A server that sends back what it gets, and says "bye" when its client has no more to say."""

import asyncio
import contextlib
import resource
import threading
from typing import Iterator


async def echo(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
        writer.write(b"bye")


@contextlib.contextmanager
def echoing(address: str, port: int) -> Iterator[None]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(echo, address, port, backlog=2048))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
