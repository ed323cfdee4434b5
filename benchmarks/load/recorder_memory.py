"""The memory of `tooltape record DIR/` over many exchanges, through real sockets. Linux only.

    python -m benchmarks.load.recorder_memory [--exchanges 100000]

Each run has its own id, connection and customer, so whatever is kept per run shows up as growth.
Each reading adds the proxy's and its store worker's, so pages that they share count twice.
"""

import asyncio
import re
import time
from pathlib import Path

import aiohttp
from aiohttp import web

from benchmarks.load.common import TOOLTAPE, descriptors, megabytes, run_check

CALLS_A_RUN = 50
AGENTS = 4
READINGS = 10


async def order(request):
    customer = request.query["customer"]
    return web.json_response(
        {"order_id": request.path, "email": f"buyer{customer}@shop-mail.com", "status": "paid"}
    )


async def play(runs, api, proxy):
    for run in runs:
        async with aiohttp.ClientSession(headers={"X-Tooltape-Run": f"run-{run}"}) as session:
            for call in range(CALLS_A_RUN):
                url = f"{api}/orders/{call}?customer={run}"
                async with session.get(url, proxy=proxy, raise_for_status=True) as answer:
                    await answer.read()


async def measure(exchanges):
    readings = []
    runner = web.ServerRunner(web.Server(order))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    api = f"http://127.0.0.1:{runner.addresses[0][1]}"
    recorder = await asyncio.create_subprocess_exec(
        *TOOLTAPE,
        "record",
        "runs/",
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        proxy = re.search(r"listening on (\S+);", (await recorder.stderr.readline()).decode())[1]
        children = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text()
        both = [recorder.pid, *children.split()]
        step, started = max(1, exchanges // CALLS_A_RUN // READINGS), time.monotonic()
        print("exchanges  resident MB  descriptors  seconds")
        for done in range(step, step * READINGS + 1, step):
            runs = iter(range(done - step, done))
            await asyncio.gather(*(play(runs, api, proxy) for _ in range(AGENTS)))
            readings.append(sum(map(megabytes, both)))
            row = f"{done * CALLS_A_RUN:9,}  {readings[-1]:11.1f}  {sum(map(descriptors, both)):11}"
            print(f"{row}  {time.monotonic() - started:7.0f}", flush=True)
    finally:
        recorder.terminate()
        _, told = await recorder.communicate()
        await runner.cleanup()
    print(told.decode().partition("\n")[2], end="")
    return done * CALLS_A_RUN, readings


def check(exchanges, growth_mb, sabotage):
    sent, readings = asyncio.run(measure(exchanges))
    cassettes = list(Path("runs").glob("*.jsonl"))[1 if sabotage else 0 :]
    stored = sum(path.read_bytes().count(b"\n") - 1 for path in cassettes)
    yield f"{stored:,} of {sent:,} exchanges are in {len(cassettes):,} cassettes", stored == sent
    growth = max(readings) - readings[0]
    yield f"memory rose {growth:.1f} MB over the first reading", growth < growth_mb


if __name__ == "__main__":
    summary = __doc__.partition("\n")[0]
    run_check(check, summary, "one cassette is left out", exchanges=100_000, growth_mb=25)
