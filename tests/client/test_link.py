"""A tool beside the agent, reduced to the link by which it reaches its run."""

import sys

TOOL = """
import json, os, sys
from tooltape.client.finding import find_run
from tooltape.client.link import Link
from tooltape.client.protocol import FUNCTIONS

link = Link(find_run())
answer = link.ask(FUNCTIONS + "/refund", b'{"order_id": 7}', {"Content-Type": "application/json"})
if answer:
    print("answered", answer.status, answer.read().decode())
elif "die" in sys.argv:
    os._exit(0)
else:
    link.tell(200, b'{"id": "re_1"}')
    print("ran")
link.close()
"""


def test_a_call_is_recorded_and_replayed_with_none_of_the_agents_variables(tooltape):
    agent = ["env", "-i", sys.executable, "-c", TOOL]
    assert tooltape.run("record", "tape.jsonl", "--", *agent).stdout == "ran\n"
    assert (
        tooltape.run("replay", "tape.jsonl", "--", *agent).stdout == 'answered 200 {"id": "re_1"}\n'
    )


def test_a_tool_that_dies_is_stored_with_no_answer(tooltape):
    tooltape.run("record", "tape.jsonl", "--", sys.executable, "-c", TOOL, "die")
    assert '"ending": "silence"' in tooltape.run("show", "tape.jsonl", "--json").stdout


def test_block_writes_keeps_it_from_running(tooltape):
    done = tooltape.run("record", "tape.jsonl", "--block-writes", "--", sys.executable, "-c", TOOL)
    assert done.stdout.startswith("answered 501")
