"""Function tools, recorded and replayed through the real command line."""

import sys

AGENT = """
import asyncio, dataclasses, tooltape

@dataclasses.dataclass
class Refund:
    id: str
    cents: int

@tooltape.tool
def refund(order_id: int, cents: int = 500) -> Refund:
    open("ran", "a").write("x")
    return Refund("re_1", cents)

@tooltape.tool(effect="read")
async def find(order_id: int) -> "list[Refund]":
    open("ran", "a").write("x")
    raise KeyError(order_id)

print(refund(7))
try:
    asyncio.run(find(8))
except KeyError as error:
    print(repr(error))
"""


def test_results_and_exceptions_replay_and_no_body_runs(tooltape, tmp_path):
    agent = [sys.executable, "-c", AGENT.replace('"ran"', repr(str(tmp_path / "ran")))]
    said = "Refund(id='re_1', cents=500)\nKeyError(8)\n"
    assert tooltape.run("record", "tape.jsonl", "--", *agent).stdout == said
    assert tooltape.run("replay", "tape.jsonl", "--", *agent).stdout == said
    assert (tmp_path / "ran").read_text() == "xx"
