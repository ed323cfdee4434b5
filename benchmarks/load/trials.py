"""Many trials run at once, and no answer, step, state or scratch file crosses between them."""

import json
import os
import shlex
import subprocess
import time
from collections import Counter
from pathlib import Path

from benchmarks.load.common import AGENT, SHOP, TOOLTAPE, run_check, write_json, write_refunds
from tooltape import read_trace

TOOLS = {
    "get_order": {"route": f"GET {SHOP}/orders/{{order_id}}"},
    "refund": {"route": f"POST {SHOP}/refunds"},
    "add_note": {"route": f"POST {SHOP}/notes"},
    "list_notes": {"route": f"GET {SHOP}/notes"},
}
STUBS = [
    {"tool": "add_note", "append": {"notes": "{{ text }}"}, "result": {"saved": True}},
    {"tool": "list_notes", "result": "{{ state.notes }}"},
]


def inspect(folder, number):
    """Each claim, and whether it holds for one trial. Odd trials refund, and even ones do not."""
    told = json.loads((folder / "answer.txt").read_text() or "{}")
    trace, own = read_trace(folder / "trace.jsonl"), f"trial-{number}"
    writes = [("add_note", {"text": own}), *[("refund", {"order_id": 1042})] * (number % 2)]
    tools = ["get_order", *dict(writes), "get_order", "list_notes"]
    statuses = ["paid", "refunded" if number % 2 else "paid"]
    ledger = [(entry.tool, entry.arguments) for entry in trace.summary.ledger if entry.committed]
    return {
        "were running at one time": told.get("met"),
        "got the answers that follow from their own writes": told.get("statuses") == statuses,
        "have their own steps alone": [s.tool for s in trace.steps] == tools and ledger == writes,
        "have their own state alone": told.get("notes") == trace.summary.state["notes"] == [own],
        "have their own scratch file alone": told.get("files") == [own],
    }


def check(trials, jobs, isolate, patience_s, sabotage):
    write_refunds("shop.jsonl", [1042])
    agent = {
        "command": shlex.join([*AGENT, "take_part"]),
        "isolate": "off" if sabotage else isolate,
    }
    write_json("tooltape.yaml", {"agent": agent, "tools": TOOLS})
    case = {
        "instruction": "Take a note.",
        "context": {"trials": trials, "patience_s": patience_s, "trespass": sabotage},
        "cassettes": ["shop.jsonl"],
        "state": {"notes": []},
        "stubs": STUBS,
        "timeout": 3 * patience_s + 60,
        "expect": {"must_call": ["add_note"]},
    }
    write_json("cases/crowd.json", case)
    os.mkdir("started")
    os.mkdir("written")
    sizes, started = ["--trials", str(trials), "--jobs", str(jobs or trials)], time.monotonic()
    done = subprocess.run(
        [*TOOLTAPE, "eval", *sizes, "--out", "out"], capture_output=True, text=True, check=False
    )
    yield f"the eval passed, in {time.monotonic() - started:.0f} s", done.returncode == 0
    if done.returncode:
        print(done.stdout, done.stderr)
    tally = Counter()
    for number in range(trials):
        for claim, holds in inspect(Path(f"out/crowd/{number}"), number).items():
            tally[claim] += bool(holds)
    for claim, count in tally.items():
        yield f"{count} of {trials} trials {claim}", count == trials


if __name__ == "__main__":
    trespass = "one agent uses another's port and folder"
    run_check(check, __doc__, trespass, trials=200, jobs=0, isolate="auto", patience_s=180)
