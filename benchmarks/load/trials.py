"""Many trials run at once, and no answer, step, state or scratch file crosses between them."""

import json
import os
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

from benchmarks.load.common import (
    TOOLTAPE,
    nothing_ran,
    run_check,
    transports_under,
    write_cassettes,
    write_json,
    write_settings,
)
from benchmarks.load.transports import ORDERS
from tooltape import read_trace

TRIALS_A_SERVICE = 4
STUBS = [
    {"tool": "add_note", "append": {"notes": "{{ text }}"}, "result": {"saved": True}},
    {"tool": "list_notes", "result": "{{ state.notes }}"},
]


def inspect(folder, number, transports):
    """Each claim, and whether it holds for one trial. Odd trials refund, and even ones do not."""
    told = json.loads((folder / "answer.txt").read_text() or "{}")
    trace, own = read_trace(folder / "trace.jsonl"), f"trial-{number}"
    notes, writes, tools = [f"{own} by {name}" for name in transports], [], []
    for name, note in zip(transports, notes, strict=True):
        made = [
            ("add_note", {"text": note}),
            *[("refund", {"order_id": ORDERS[name]})] * (number % 2),
        ]
        writes, tools = writes + made, [*tools, "get_order", *dict(made)]
    tools += ["get_order"] * len(transports) + ["list_notes"] * len(transports)
    statuses = {name: ["paid", "refunded" if number % 2 else "paid"] for name in transports}
    ledger = [(entry.tool, entry.arguments) for entry in trace.summary.ledger if entry.committed]
    steps = [step.tool for step in trace.steps if step.type == "tool_call"]
    states = [trace.summary.state["notes"], *told.get("notes", [None])]
    return {
        "met their crowd at both barriers": told.get("met"),
        "got the answers that follow from their own writes": told.get("statuses") == statuses,
        "have their own steps alone": steps == tools and ledger == writes,
        "have their own state alone": all(state == notes for state in states),
        "have their own scratch file alone": told.get("files") == [own],
    }


def run_eval(kind, case, jobs):
    trials, transports = case["context"]["trials"], case["context"]["transports"]
    write_json("cases/crowd.json", case)
    for barrier in ("started", "written"):
        shutil.rmtree(barrier, ignore_errors=True)
        os.mkdir(barrier)
    command = [*TOOLTAPE, "eval", "--trials", str(trials), "--jobs", str(jobs), "--out", kind]
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    claim = f"the eval of {jobs} {kind} passed, over {', '.join(transports)}"
    yield f"{claim}, in {time.monotonic() - started:.0f} s", done.returncode == 0
    if done.returncode:
        print(done.stdout, done.stderr)
    tally = Counter()
    for number in range(trials):
        for claim, holds in inspect(Path(f"{kind}/crowd/{number}"), number, transports).items():
            tally[claim] += bool(holds)
    for claim, count in tally.items():
        yield f"{count} of {trials} trials {claim}", count == trials


def check(trials, jobs, isolate, patience_s, sabotage):
    isolate = "off" if sabotage else isolate
    context = {"trials": trials, "patience_s": patience_s, "trespass": sabotage}
    context |= {"api": "shop.test", "transports": transports_under(isolate)}
    case = {
        "instruction": "Take a note.",
        "cassettes": write_cassettes(),
        "state": {"notes": []},
        "stubs": STUBS,
        "timeout": 3 * patience_s + 60,
        "expect": {"must_call": ["add_note"]},
    }
    for kind, crowd in (("commands", trials), ("services", max(2, trials // TRIALS_A_SERVICE))):
        write_settings("take_part", kind == "services", isolate)
        yield from run_eval(kind, case | {"context": context | {"crowd": crowd}}, jobs or crowd)
    yield nothing_ran()


if __name__ == "__main__":
    trespass = "one agent uses another's port and folder, and runs a real function"
    run_check(check, __doc__, trespass, trials=200, jobs=0, isolate="auto", patience_s=180)
