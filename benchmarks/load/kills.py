"""After kill -9 of the recorder, every exchange that a client had finished still replays."""

import asyncio
import io
import json
import os
import random
import shutil
import subprocess
import threading
from collections import Counter
from contextlib import closing, redirect_stderr, suppress
from itertools import count
from pathlib import Path

import aiohttp

from benchmarks.load import api, transports
from benchmarks.load.common import TOOLTAPE, joined, nothing_ran, run_check, serving
from benchmarks.peers.harness import CONNECTIONS
from benchmarks.peers.workload import FIRST
from tooltape import TooltapeError

LONGEST_TRAFFIC_S = 0.6
FEWEST_CALLS = Counter(HTTP=3, function=3, stdio=3)
"""Before each kill, however slow the machine is."""


async def call(http, origin, number):
    """The status and the whole answer, but for the customer, who gets a stand-in."""
    method, kind = api.KINDS[number % len(api.KINDS)]
    sent = {"amount": number} if method == "POST" else None
    async with http.request(method, f"{origin}/{kind}/{number}", json=sent) as answer:
        return answer.status, json.loads(await answer.read() or "{}") | {"customer": None}


async def call_until_killed(recorder, port, origin, numbers, delay_s):
    """The answers, by transport and number."""
    finished, killed = {}, threading.Event()

    async def client():
        with suppress(aiohttp.ClientError):
            for number in numbers:
                finished["HTTP", number] = await call(http, origin, number)

    def local_client(name, tools):
        """These go on without their recorder, so only a call that ends before the kill counts."""
        while not killed.is_set():
            answer = tools(tool_for(number := next(numbers)), order_id=number)
            if not killed.is_set():
                finished[name, number] = answer

    with (
        joined(port, "record"),
        closing(transports.Stdio()) as stdio,
        redirect_stderr(io.StringIO()),
    ):
        async with aiohttp.ClientSession(proxy=f"http://127.0.0.1:{port}") as http:
            clients = asyncio.gather(
                *(client() for _ in range(CONNECTIONS)),
                asyncio.to_thread(local_client, "function", transports.function),
                asyncio.to_thread(local_client, "stdio", stdio),
            )
            while FEWEST_CALLS - Counter(name for name, _ in list(finished)) and not clients.done():
                await asyncio.sleep(0.002)
            await asyncio.sleep(delay_s)
            killed.set()
            recorder.kill()
            await clients
    return finished


def tool_for(number):
    return "refund" if number % 2 else "get_order"


def replayed(cassettes, origin, finished, source):
    async def again(http, name, number):
        if name == "HTTP":
            return await call(http, origin, number)
        with suppress(TooltapeError, ValueError):  # a miss
            return local[name](tool_for(number), order_id=number)

    async def compare(port):
        async with aiohttp.ClientSession(proxy=f"http://127.0.0.1:{port}") as http:
            return [key[0] for key, answer in finished.items() if await again(http, *key) == answer]

    with (
        serving("replay", *cassettes) as (_, port),
        joined(port, "replay"),
        closing(transports.Stdio()) as stdio,
    ):
        local = {"function": transports.function, "stdio": stdio}
        whole, total = Counter(asyncio.run(compare(port))), Counter(name for name, _ in finished)
    counts = ", ".join(f"{whole[name]:,} of {total[name]:,} {name}" for name in sorted(total))
    return f"{counts} exchanges replay from {source}", whole == total


def check(kills, seed, sabotage):
    chance, numbers, finished = random.Random(seed), count(FIRST), {}
    names = [f"tapes/{number}.jsonl" for number in range(kills)]
    os.mkdir("as-left")
    with api.running() as origin:
        for name in names:
            with serving("record", name) as (recorder, port):
                delay_s = chance.uniform(0, LONGEST_TRAFFIC_S)
                finished |= asyncio.run(call_until_killed(recorder, port, origin, numbers, delay_s))
                recorder.stderr.read()  # it ends when the store worker does
            if sabotage:
                os.truncate(f"{name}.partial", os.path.getsize(f"{name}.partial") // 4)
            shutil.copy(f"{name}.partial", "as-left")
    transports.RAN_FOR_REAL.unlink()
    yield replayed(Path("as-left").iterdir(), origin, finished, f"what {kills} kills left")
    last = [*TOOLTAPE, "record", "tapes/last.jsonl", "--", "true"]
    subprocess.run(last, capture_output=True, check=True)
    done = [name for name in names if Path(name).exists() and not Path(f"{name}.partial").exists()]
    yield f"the next record finished {len(done)} of {kills} cassettes", done == names
    yield replayed(done, origin, finished, "the finished cassettes")
    yield nothing_ran()


if __name__ == "__main__":
    run_check(check, __doc__, "each partial cassette is cut short", kills=50, seed=0)
