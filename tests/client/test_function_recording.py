"""Function tools under a recorder: what is stored, in which run, and what is left out."""

import subprocess
import sys

from tests.support.cli import read_lines
from tooltape.client.protocol import INSIDE_HEADER

CLIENTS = """
import asyncio, os, ssl, sys, threading, urllib.request
from concurrent.futures import ThreadPoolExecutor
import requests, tooltape

API, EXCLUDED, DIRECT = sys.argv[1:4]
SHARED = requests.Session()

@tooltape.tool
def nested():
    return SHARED.post(API + "/nested").status_code

@tooltape.tool(effect="read")
def outer():
    import httpx
    urllib.request.urlopen(API + "/urllib").read()
    httpx.get(API + "/httpx")
    httpx.get(DIRECT + "/around", trust_env=False)
    httpx.get(DIRECT + "/plain")
    requests.get(EXCLUDED + "/excluded", verify=sys.argv[4])
    with ThreadPoolExecutor() as pool:
        pool.submit(SHARED.get, API + "/pool").result()
        bare = threading.Thread(target=SHARED.get, args=(API + "/bare",))
    bare.start()
    bare.join()
    inside.set()
    other.join()
    return nested()

@tooltape.tool(effect="read")
async def outer_async(entered, leave):
    import aiohttp, httpx
    async with aiohttp.ClientSession() as session, httpx.AsyncClient() as client:
        await session.get(API + "/aiohttp")
        await client.get(API + "/async")
    entered.set()
    await leave.wait()

async def main():
    import httpx
    entered, leave = asyncio.Event(), asyncio.Event()
    task = asyncio.create_task(outer_async(entered, leave))
    await entered.wait()
    async with httpx.AsyncClient() as client:
        await client.get(API + "/task")
    leave.set()
    await task

inside = threading.Event()
other = threading.Thread(target=lambda: inside.wait() and SHARED.get(API + "/thread"), daemon=True)
other.start()
print(outer())
asyncio.run(main())
SHARED.get(API + "/after")
"""


def paths(exchanges):
    return [each["request"]["url"].rpartition("/")[2] for each in exchanges]


def test_http_inside_a_tool_is_not_stored_and_carries_no_mark(tooltape, api, plain_api):
    api.routes["*"] = plain_api.routes["*"] = {}
    excluded, authority = api.url.replace("127.0.0.1", "localhost"), tooltape.upstream_ca
    agent = [sys.executable, "-c", CLIENTS, api.url, excluded, plain_api.url, authority]
    options = "--upstream-ca", authority, "--exclude-host", "localhost"
    done = tooltape.run("record", "tape.jsonl", *options, "--", *agent)
    assert done.stdout == "200\n", done.stderr
    assert paths(tooltape.exchanges()) == ["outer", "thread", "outer_async", "task", "after"]
    seen = api.seen + plain_api.seen
    assert len(seen) == 13
    assert not any(INSIDE_HEADER in each.headers for each in seen)


def test_block_writes_holds_back_what_a_read_tool_writes(tooltape, plain_api):
    plain_api.routes["*"] = {}
    script = """
import sys, requests, tooltape
@tooltape.tool
def write(): print("the write ran")
@tooltape.tool(effect="read")
def read():
    print(requests.get(sys.argv[1]).status_code, requests.post(sys.argv[1]).status_code)
    write()
read()
"""
    agent = [sys.executable, "-c", script, plain_api.url]
    done = tooltape.run("record", "tape.jsonl", "--block-writes", "--", *agent)
    assert (done.stdout, [seen.method for seen in plain_api.seen]) == ("200 501\n", ["GET"])
    assert "write did not run: --block-writes held this write back" in done.stderr


def test_the_agent_gets_its_own_values_and_the_cassette_no_private_ones(tooltape):
    secret, address = "sk_" + "live_" + "a1B2" * 6, "maria.lind" + "@" + "gmail.com"
    script = """
import os, sys, tooltape
@tooltape.tool
def stream(): return sys.stdin
@tooltape.tool
def mail(to: str, key: str): raise LookupError(f"{to} refused {key}")
try:
    mail(sys.argv[1], os.environ["SHOP_API_KEY"])
except LookupError as error:
    print(sys.argv[1] in str(error))
print(stream() is sys.stdin)
"""
    agent, env = [sys.executable, "-c", script, address], {"SHOP_API_KEY": secret}
    done = tooltape.run("record", "tape.jsonl", "--", *agent, env=env)
    assert done.stdout == "True\nTrue\n"
    assert "stream returned a _io.TextIOWrapper, which cannot be stored" in done.stderr
    assert not any(value in tooltape.read() + done.stderr for value in (secret, address))
    done = tooltape.run("replay", "tape.jsonl", "--", *agent, env=env)
    assert done.stdout == "True\n"
    assert "its result could not be stored" in done.stderr


TRACED = """
import sys, tooltape
@tooltape.tool
def refund(order_id): return "ran"
if sys.argv[1:]:
    from opentelemetry import context, trace
    span = trace.NonRecordingSpan(trace.SpanContext(0xAB, 1, False))
    context.attach(trace.set_span_in_context(span))
print(refund(7))
"""


def test_a_recorder_beside_the_agent_files_each_call_and_is_not_needed(tooltape):
    token = "-".join(["a", "long", "recorder", "token"])

    def agent(*arguments, **variables):
        command, env = [sys.executable, "-c", TRACED, *arguments], tooltape.env | variables
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert done.stdout == "ran\n", done.stderr
        return done.stderr

    with tooltape.record(cassette="runs/", env={"TOOLTAPE_TOKEN": token}) as recorder:
        url, login = recorder.url, recorder.url.replace("//", f"//job-1:{token}@")
        assert agent(TOOLTAPE_URL=url, https_proxy=login) == ""
        assert agent("traced", TOOLTAPE_URL=url, TOOLTAPE_TOKEN=token) == ""
        assert "wants its token" in agent(TOOLTAPE_URL=url)
    assert "cannot be reached; tools run unrecorded" in agent(TOOLTAPE_URL=url)
    runs = {p.stem: paths(read_lines(p)[1:]) for p in (tooltape.folder / "runs").glob("*.jsonl")}
    assert runs == {"job-1": ["refund"], f"{0xAB:032x}": ["refund"]}


def test_a_function_tool_in_a_recorded_stdio_server_is_not_stored_too(tooltape):
    server = """
import tooltape
@tooltape.tool
def pay(): return "paid"
input()
print('{"jsonrpc": "2.0", "id": 1, "result": {"said": "%s"}}' % pay())
"""
    agent = """
import subprocess, sys
call = b'{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "pay"}}\\n'
subprocess.run([sys.executable, "-m", "tooltape", "mcp", "--", sys.executable, "s.py"], input=call)
"""
    tooltape.write("s.py", server)
    done = tooltape.run("record", "tape.jsonl", "--", sys.executable, "-c", agent)
    assert "paid" in done.stdout, done.stderr
    assert paths(tooltape.exchanges()) == ["mcp"]
