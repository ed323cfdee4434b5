"""The API that the recorder's checks call, on loopback."""

import asyncio
import threading
from contextlib import contextmanager

from aiohttp import web

from benchmarks.peers.workload import order

KINDS = [("GET", "orders"), ("GET", "chunked"), ("POST", "payments"), ("DELETE", "carts")]


async def answer(request):
    _, kind, number = request.path.split("/")
    await request.read()
    if kind == "carts":
        return web.Response(status=204)
    if kind == "reset":
        request.transport.abort()
    if kind == "hang":
        await asyncio.sleep(60)
    response = web.json_response(text=order(int(number)))
    if kind == "chunked":
        response.enable_chunked_encoding()
    return response


@contextmanager
def running(tls=None):
    """Yields its URL."""

    async def start():
        server = web.Server(answer, handler_cancellation=True)
        return await loop.create_server(server, "127.0.0.1", 0, ssl=tls)

    loop = asyncio.new_event_loop()
    port = loop.run_until_complete(start()).sockets[0].getsockname()[1]
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{port}"
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
