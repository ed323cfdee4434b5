"""The API that the recorders record: aiohttp's low-level server on uvloop."""

import asyncio
import sys

import uvloop
from aiohttp import web

from benchmarks.peers.workload import CUSTOMERS, FIRST, HEADERS, order

BODIES = [order(FIRST + n).encode().split(str(FIRST + n).encode(), 1) for n in range(CUSTOMERS)]


async def answer(request):
    number = request.raw_path.rpartition("/")[2]
    return web.Response(body=number.encode().join(BODIES[int(number) % CUSTOMERS]), headers=HEADERS)


async def serve(port):
    server = web.Server(answer, access_log=None)
    await asyncio.get_running_loop().create_server(server, "127.0.0.1", port)
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))
