"""The memory of `tooltape record DIR/` over many exchanges, through real sockets. Linux only.

    python benchmarks/recorder_memory.py [--exchanges 100000]

Each run has its own id, connection and customer, so whatever is kept per run shows up as growth.
"""

import argparse
import asyncio
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import aiohttp
from aiohttp import web

CALLS_A_RUN = 50
AGENTS = 4
READINGS = 10


async def order(request):
    customer = request.query["customer"]
    return web.json_response(
        {"order_id": request.path, "email": f"buyer{customer}@shop-mail.com", "status": "paid"}
    )


def usage(pid):
    """Resident megabytes and open descriptors."""
    resident = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(resident[1]) * 1024 / 1e6, len(os.listdir(f"/proc/{pid}/fd"))


async def play(runs, api, proxy):
    for run in runs:
        async with aiohttp.ClientSession(headers={"X-Tooltape-Run": f"run-{run}"}) as session:
            for call in range(CALLS_A_RUN):
                url = f"{api}/orders/{call}?customer={run}"
                async with session.get(url, proxy=proxy, raise_for_status=True) as answer:
                    await answer.read()


async def measure(exchanges, scratch):
    runner = web.ServerRunner(web.Server(order))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    api = f"http://127.0.0.1:{runner.addresses[0][1]}"
    recorder = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tooltape", "record", "runs/"),
        cwd=scratch,
        env={"PATH": os.environ["PATH"], "TOOLTAPE_HOME": str(scratch / "home")},
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        proxy = re.search(r"listening on (\S+);", (await recorder.stderr.readline()).decode())[1]
        step, started = max(1, exchanges // CALLS_A_RUN // READINGS), time.monotonic()
        print("exchanges  resident MB  descriptors  seconds")
        for done in range(step, step * READINGS + 1, step):
            runs = iter(range(done - step, done))
            await asyncio.gather(*(play(runs, api, proxy) for _ in range(AGENTS)))
            megabytes, descriptors = usage(recorder.pid)
            row = f"{done * CALLS_A_RUN:9,}  {megabytes:11.1f}  {descriptors:11}"
            print(f"{row}  {time.monotonic() - started:7.0f}", flush=True)
    finally:
        recorder.terminate()
        _, told = await recorder.communicate()
        await runner.cleanup()
    print(told.decode().partition("\n")[2], end="")
    cassettes = list(scratch.glob("runs/*.jsonl"))
    stored = sum(path.read_bytes().count(b"\n") - 1 for path in cassettes)
    print(f"on disk: {stored:,} exchanges in {len(cassettes):,} cassettes")
    return stored == done * CALLS_A_RUN


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--exchanges", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as folder:
        is_whole = asyncio.run(measure(parser.parse_args().exchanges, Path(folder)))
    sys.exit(0 if is_whole else "some exchanges were not stored")
