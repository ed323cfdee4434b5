"""A long replay keeps its memory flat, and every call is in its trace."""

import asyncio
import json
import random
import re
import time
import uuid
from collections import Counter
from pathlib import Path

import msgspec

from benchmarks.load import transports
from benchmarks.load.common import (
    SHOP,
    joined,
    megabytes,
    nothing_ran,
    run_check,
    serving,
    write_json,
    write_refunds,
)
from benchmarks.peers import workload
from benchmarks.peers.harness import CONNECTIONS
from tooltape import ToolCallError
from tooltape.client.protocol import FUNCTIONS

ORDERS = workload.numbers(1000)
REFUNDABLE = range(5000, 5200)
BY_FUNCTION = range(6000, 6050)
WRITE_SHARE = FUNCTION_SHARE = 0.1
READINGS = 10
TOOLS = {"get_order": {"route": f"GET {SHOP}/orders/{{order_id}}"}}
FAULTS = [
    {"rate": 0.02, "fault": "status", "status": 503},
    {"rate": 0.01, "fault": "latency", "ms": 20},  # so steps end out of order
]


def requests(count, chance, keys):
    for _ in range(count):
        fresh = uuid.UUID(int=chance.getrandbits(128), version=4)
        head = f"HTTP/1.1\r\nHost: shop.test\r\nX-Request-Id: {fresh}\r\n"
        is_write = chance.random() < WRITE_SHARE
        if chance.random() < FUNCTION_SHARE:
            number = chance.choice(BY_FUNCTION[is_write::2])  # no recording reads after two refunds
            yield number, "refund" if is_write else "get_order"
            continue
        if not is_write:
            number = chance.choice(ORDERS)
            yield number, f"GET {SHOP}/orders/{number} {head}\r\n"
            continue
        number = chance.choice(REFUNDABLE)
        body = json.dumps({"order_id": number})
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        head += f"Idempotency-Key: {fresh}\r\n" if keys == "fresh" else ""
        yield number, f"POST {SHOP}/refunds {head}\r\n{body}"


def call_function(tool, number):
    try:
        return 200 if number in transports.function(tool, order_id=number).values() else "wrong"
    except ToolCallError as error:
        return error.status


async def send(port, waiting, answered):
    """wrk cannot stop at a count, or say which calls got which answers."""

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number, request in waiting:
            if number in BY_FUNCTION:
                status = await asyncio.to_thread(call_function, request, number)
                answered[number, status] += 1
                continue
            writer.write(request.encode())
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            status = int(head[9:12])
            answered[number, status if status != 200 or b"%d" % number in body else "wrong"] += 1
        writer.close()

    await asyncio.gather(*(client() for _ in range(CONNECTIONS)))


def audit(answered, lost_index):
    traced, indexes, writes = Counter(), [], []
    with open("trace.jsonl", "rb") as file:
        for line in map(msgspec.json.decode, file):
            if "index" in line and line["index"] != lost_index:
                traced[int(line["arguments"]["order_id"]), line["status"]] += 1
                indexes.append(line["index"])
                writes += [line["index"]] * (line["effect"] == "write")
    total = answered.total()
    is_whole = traced == answered and indexes == list(range(total))
    functions = sum(n for (number, _), n in traced.items() if number in BY_FUNCTION)
    claim = f"the trace has {len(indexes):,} of {total:,} calls, {functions:,} of them to functions"
    yield f"{claim}, in order and as answered", is_whole
    ledger = [entry["index"] for entry in line.get("ledger", ())]
    yield f"the ledger has {len(ledger):,} of {len(writes):,} writes", ledger == writes
    statuses = {status for _, status in answered}
    yield f"each answer was its own, or a fault: {line.get('faults')}", statuses == {200, 503}


def check(calls, keys, growth_mb, sabotage):
    workload.write_cassette(Path("orders.jsonl"), SHOP, len(ORDERS))
    write_refunds("refunds.jsonl", REFUNDABLE)
    write_refunds("functions.jsonl", BY_FUNCTION, FUNCTIONS)
    write_json("tooltape.yaml", {"tools": TOOLS})
    write_json("faults.yaml", {"rules": FAULTS})
    options = "--faults", "faults.yaml", "--trace", "trace.jsonl"
    answered, chance, readings = Counter(), random.Random(0), []
    cassettes = "orders.jsonl", "refunds.jsonl", "functions.jsonl"
    with serving("replay", *cassettes, *options) as (replay, port), joined(port, "replay"):
        started = time.monotonic()
        print("    calls  resident MB  seconds")
        for _ in range(READINGS):
            asyncio.run(send(port, requests(calls // READINGS, chance, keys), answered))
            readings.append(megabytes(replay.pid))
            row = f"{answered.total():9,}  {readings[-1]:11.1f}  {time.monotonic() - started:7.0f}"
            print(row, flush=True)
        started, peak = time.monotonic(), megabytes(replay.pid, "VmHWM")
        replay.terminate()
        while replay.poll() is None:
            peak = max(peak, megabytes(replay.pid, "VmHWM"))
            time.sleep(0.02)
    size = Path("trace.jsonl").stat().st_size / 1e6
    closing = f"closed a trace of {size:,.0f} MB in {time.monotonic() - started:.0f} s"
    yield closing, replay.returncode == 0
    growth = peak - readings[0]
    memory = f"peak memory, closing included: {peak:.1f} MB, {growth:.1f} over the first reading"
    yield memory, growth < growth_mb
    yield from audit(answered, lost_index=calls // 2 if sabotage else None)
    yield nothing_ran()


if __name__ == "__main__":
    loss = "one step is taken out of the trace"
    run_check(check, __doc__, loss, calls=1_000_000, keys="fresh", growth_mb=25)
