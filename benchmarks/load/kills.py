"""After kill -9 of the recorder, every exchange that a client had finished still replays."""

import asyncio
import json
import os
import random
import shutil
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

import aiohttp

from benchmarks.load import api
from benchmarks.load.common import TOOLTAPE, run_check, serving
from benchmarks.peers.harness import CONNECTIONS
from benchmarks.peers.workload import FIRST

LONGEST_TRAFFIC_S = 0.6


async def call(http, origin, number):
    """The status and the whole answer, but for the customer, who gets a stand-in."""
    method, kind = api.KINDS[number % len(api.KINDS)]
    sent = {"amount": number} if method == "POST" else None
    async with http.request(method, f"{origin}/{kind}/{number}", json=sent) as answer:
        return answer.status, json.loads(await answer.read() or "{}") | {"customer": None}


async def call_until_killed(recorder, port, origin, numbers, delay_s):
    finished, flowing = {}, asyncio.Event()

    async def client():
        with suppress(aiohttp.ClientError):
            for number in numbers:
                finished[number] = await call(http, origin, number)
                flowing.set()

    async with aiohttp.ClientSession(proxy=f"http://127.0.0.1:{port}") as http:
        clients = asyncio.gather(*(client() for _ in range(CONNECTIONS)))
        await flowing.wait()
        await asyncio.sleep(delay_s)
        recorder.kill()
        await clients
    return finished


def count_replayed(cassettes, origin, finished):
    async def compare(port):
        async with aiohttp.ClientSession(proxy=f"http://127.0.0.1:{port}") as http:
            return sum([await call(http, origin, n) == answer for n, answer in finished.items()])

    with serving("replay", *cassettes) as (_, port):
        return asyncio.run(compare(port))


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
    total = len(finished)
    whole = count_replayed(Path("as-left").iterdir(), origin, finished)
    yield f"{whole:,} of {total:,} exchanges replay from what {kills} kills left", whole == total
    last = [*TOOLTAPE, "record", "tapes/last.jsonl", "--", "true"]
    subprocess.run(last, capture_output=True, check=True)
    done = [name for name in names if Path(name).exists() and not Path(f"{name}.partial").exists()]
    yield f"the next record finished {len(done)} of {kills} cassettes", done == names
    whole = count_replayed(done, origin, finished)
    yield f"{whole:,} of {total:,} exchanges replay from the finished cassettes", whole == total


if __name__ == "__main__":
    run_check(check, __doc__, "each partial cassette is cut short", kills=50, seed=0)
