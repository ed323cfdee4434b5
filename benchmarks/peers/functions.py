"""A replayed function tool, beside the same call over HTTP, in one agent under one replay."""

import json
import subprocess
import sys

from benchmarks.peers import workload
from benchmarks.peers.bench import TOOLTAPE

ORDERS, ROUNDS = 200, 7

AGENT = """
import asyncio, http.client, json, os, statistics, sys, time
from urllib.parse import urlsplit
import httpx, requests, tooltape

origin, first, count, rounds = sys.argv[1], *map(int, sys.argv[2:])
proxy = os.environ["TOOLTAPE_URL"]
by_httpx, by_async_httpx = httpx.Client(proxy=proxy), httpx.AsyncClient(proxy=proxy)
by_requests, plain = requests.Session(), http.client.HTTPConnection(urlsplit(proxy).netloc)
by_requests.trust_env, by_requests.proxies = False, {"http": proxy}  # its quickest way
bodies_run = 0

def with_http_client(number):
    plain.request("GET", f"{origin}/orders/{number}")
    return json.load(plain.getresponse())

def body(number):
    global bodies_run
    bodies_run += 1
    return with_http_client(number)

@tooltape.tool(effect="read")
def get_order(number: int) -> dict:
    return body(number)

@tooltape.tool(effect="read")
async def await_order(number: int) -> dict:
    return body(number)

async def with_async_httpx(number):
    return (await by_async_httpx.get(f"{origin}/orders/{number}")).json()

WAYS = {
    "function": get_order,
    "httpx": lambda number: by_httpx.get(f"{origin}/orders/{number}").json(),
    "requests": lambda number: by_requests.get(f"{origin}/orders/{number}").json(),
    "http.client": with_http_client,
    "async function": await_order,
    "async httpx": with_async_httpx,
}

async def microseconds(name):
    start = time.perf_counter()
    for number in range(first, first + count):
        order = await WAYS[name](number) if name.startswith("async") else WAYS[name](number)
        assert order["id"] == number and len(order["items"]) == 9
    return (time.perf_counter() - start) / count * 1e6

async def main():
    taken = [{name: await microseconds(name) for name in WAYS} for _ in range(rounds)]
    medians = {name: statistics.median(each[name] for each in taken) for name in WAYS}
    print(json.dumps({"bodies run": bodies_run, **medians}))

asyncio.run(main())
"""


def functions(bench):
    cassette, trace = bench.scratch / "functions.jsonl", bench.scratch / "functions-trace.jsonl"
    agent = ["--", sys.executable, "-c", AGENT, bench.origin, str(workload.FIRST), str(ORDERS)]

    def run(*arguments):
        return json.loads(subprocess.check_output([TOOLTAPE, *arguments], stderr=subprocess.PIPE))

    run("record", cassette, *agent, "1")
    taken = run("replay", cassette, "--trace", trace, *agent, str(ROUNDS))
    assert taken.pop("bodies run") == 0
    summary = json.loads(trace.read_bytes().splitlines()[-1])
    assert summary["sources"] == {"recorded": ORDERS * ROUNDS * len(taken)}, summary["sources"]
    for ours, theirs, under in (
        ("function", "httpx", 1),
        ("function", "requests", 1),
        ("function", "http.client", None),
        ("async function", "async httpx", 1),
    ):
        measure = f"a replayed {ours} tool, against the same call with {theirs}"
        bench.row(measure, taken[ours], taken[theirs], " µs", under=under)


PARTS = {"functions": functions}
