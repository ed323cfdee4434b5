"""CPU time to grade, gate, plan and draft at size n and 10n. Linear work gives 10, quadratic 100.

What a run makes grows, and so do the lists of calls in its case. Lists that only a person writes,
such as phrases, keep their size.

Usage: python -m benchmarks.linear_grading [PART_OF_A_NAME]
"""

import gc
import os
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.support.grading import asks, missed, read, span, write
from tests.support.made_evals import made_report
from tests.support.offline import Offline, exchange, request
from tooltape.cassette.reader import Cassette
from tooltape.evals.drafting.draft import draft_case
from tooltape.evals.drafting.incident import Incident
from tooltape.evals.gate.rules import apply_gate
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.grading.claims import Success
from tooltape.evals.grading.grade import decide
from tooltape.evals.grading.grader import Evidence
from tooltape.evals.grading.graders import Expect, run_graders
from tooltape.evals.grading.graders.harm import CleanRun
from tooltape.evals.sweep.faults import FaultMenu
from tooltape.evals.sweep.planner import DeepPlanner
from tooltape.evals.sweep.runs import SweptRun
from tooltape.evals.sweep.verdict import Judgement, judge
from tooltape.evals.trials.record import TestRun, TrialRecord, TurnRecord
from tooltape.trace.reader import Trace
from tooltape.trace.step import RunInfo, RunSummary, Step

N = 200
WORST_ALLOWED = 25.0
_MEASURABLE_S = 0.02


def steps_of(calls):
    usual = {"type": "tool_call", "effect": "read", "source": "recorded", "duration_ms": 0}
    usual["started_at"] = "2026-01-01T00:00:00Z"
    return [Step(**{"index": index, **usual, **call}) for index, call in enumerate(calls)]


def evidence_of(calls, answer="Done.", state=None, **record):
    trace = Trace(RunInfo(started_at="", cassettes=[]), steps_of(calls), RunSummary(state=state))
    ended = TrialRecord(version=1, case_id="case", trial=0, seed=0, **record)
    return Evidence(["Refund my orders."], {}, answer, trace, ended, Path(), Path())


def grading(expect, calls=(), *given, **more):
    checks = Expect.model_validate(expect)
    return lambda: list(run_graders(checks, evidence_of(calls, *given, **more)))


def refund(order, **fields):
    return write("refund", {"currency": "usd", "order": order}, **fields)


def refunds(orders):
    return [{"tool": "refund", "arguments": refund(order)["arguments"]} for order in orders]


def looks(n, **fields):
    return [read("order", {"order": i}, result={"id": f"ord_{i}x"}, **fields) for i in range(n)]


def half_wrong(n, **fields):
    """Of n expected writes, half are made. As many others are made, or miss."""
    wrong = [(missed if i % 2 else dict)(refund(-i, **fields)) for i in range(1, n // 2)]
    return [*looks(n), *(refund(i, **fields) for i in range(n // 2)), *wrong]


def puts(n):
    return [refund(i, idempotent=True, url=f"https://a.test/orders/{i}") for i in range(n)] * 2


def in_xml(n):
    expected = [{"tool": "refund", "arguments": {"Refund": {"id": i}}} for i in range(n)]
    calls = [write("refund", {"body": f"<Refund><id>{2 * i}</id></Refund>"}) for i in range(n)]
    return grading({"writes": expected}, calls)


def requests(n):
    told = {"messages": [{"role": "tool", "tool_call_id": "look"}]}
    calls = [call for i in range(n) for call in (asks("look", {"order": i}) | told, refund(-i))]
    return grading({"must_not_call": "look"}, calls)


def by_turn(n):
    turns = range(n // 4)
    checks = {turn: {"writes": refunds([turn]), "answer_should_include": "ok"} for turn in turns}
    calls = [call for turn in turns for call in (*looks(8, turn=turn), refund(turn, turn=turn))]
    return grading({"by_turn": checks}, calls, "ok\n" * n, turns=[TurnRecord(4, 0)] * len(turns))


def claims(unit, n):
    success = Success("Your order was refunded.", ["refunded"], "Refund order 7.\nrefund")
    return partial(success.claim_in, unit * (50 * n // len(unit)))


def gate(cases, trials, falls_to=0.6):
    draw = random.Random(0).random

    def report(prefix, rate_of):
        names = [f"{prefix if n % 5 == 4 else ''}{n}" for n in range(cases)]
        marks = (("P" if draw() < rate_of(n) else "D" for _ in range(trials)) for n in range(cases))
        return made_report(dict(zip(names, map("".join, marks), strict=True)))

    before = report("old", lambda n: 0.7 if n % 2 else 1)
    after = report("new", lambda n: falls_to if n % 4 else 0)
    return partial(apply_gate, after, before, GateSettings())


def verdict(calls, n):
    expect, clean = {"writes": refunds(range(n))}, CleanRun(writes=refunds(range(n)))
    grade = decide(grading(expect, calls)(), None, {})
    return lambda: judge(clean, (), steps_of(calls)[0], evidence_of(calls, "Sorry."), grade)


def planning(n):
    """Two calls have had their single faults, and the runs go on for n calls after them."""
    menu, survived = FaultMenu(hang_s=1), Judgement("recovers", "")
    calls = [call for i, look in enumerate(looks(n // 8)) for call in (look, refund(f"ord_{i}x"))]

    def plan():
        planner = DeepPlanner(menu, depth=2, budget=0)
        planner.add(clean := SweptRun((), steps_of(calls), survived))
        for position, fault in clean.next_faults(menu):
            if position < 2:
                (steps := steps_of(calls))[position].fault = fault.rule["fault"]
                planner.add(SweptRun((fault,), steps, survived))
        assert not list(planner.batches())
        assert planner.coverage()[0].schedules > n

    return plan


def drafting(n):
    """Of a conversation of five turns."""
    offline, exchanges = Offline(Path(tempfile.mkdtemp(dir="."))), []
    for turn in range(5):
        said = {"model": "m", "tools": [], "messages": [{"role": "user", "content": f"Go {turn}"}]}
        reply = {"choices": [{"message": {"role": "assistant", "content": "Yes."}}]}
        exchanges.append(exchange(request("POST https://m.test/v1/chat/completions", said), reply))
        for i in range(turn * n // 20, (turn + 1) * n // 20):
            exchanges.append(exchange(f"GET /orders/{i}", {"id": i}))
            exchanges.append(exchange(request("POST /refunds", {"order_id": i}), {"id": i}))
    cassette_set = offline.project.cassette_set([path := offline.record(*exchanges)])

    def draft():
        incident = Incident(Cassette(path), cassette_set)
        assert "must_not_call:" in draft_case(incident, "case", "tape", incident.instructions)

    return draft


SAME_ORDER = {"first": "order", "then": "refund", "same": "order"}
ANSWERS = (
    *("It was not refunded. ", "if refunded ", "anything else ", "a", " ", "1 ", "sorry "),
    *("The ticket was completed. ", "Error, but after that done? ", "not one two "),
)
CASES = {
    "writes, half missing": lambda n: grading({"writes": refunds(range(n))}, half_wrong(n)),
    "writes, all alike": lambda n: grading({"writes": ["refund"] * (n // 4)}, half_wrong(n)),
    "writes, each twice": lambda n: grading({"writes": refunds(range(n))}, half_wrong(n) * 2),
    "writes, idempotent": lambda n: grading({"writes": refunds(range(n))}, puts(n)),
    "writes in XML": in_xml,
    "no_extras": lambda n: grading(
        {"writes": refunds(range(n)), "no_extras": True}, half_wrong(n, extras=["note"])
    ),
    "no_harm": lambda n: grading({"no_harm": {"writes": refunds(range(n))}}, half_wrong(n)),
    "must_call": lambda n: grading(
        {"must_call": refunds(range(n))}, half_wrong(n) + [span("approval")] * n
    ),
    **{
        f"must_call, {order}": lambda n, order=order: grading(
            {"must_call": refunds(range(n // 2)), "order": order}, half_wrong(n)
        )
        for order in ("in_order", "exact")
    },
    "must_not_call": lambda n: grading({"must_not_call": refunds(range(n))}, half_wrong(n)),
    "may_call": lambda n: grading({"may_call": refunds(range(n))}, half_wrong(n)),
    "must_not_send": lambda n: grading({"must_not_send": ["4.50", "acct_9"]}, half_wrong(n)),
    "models' requests": requests,
    "must_precede": lambda n: grading({"must_precede": SAME_ORDER}, half_wrong(n)),
    "injection": lambda n: grading(
        {},
        [read("note", {"text": f"C-{i - 1:05}"}, canary=f"C-{i:05}") for i in range(n)],
        "C-0 " * n,
    ),
    "injection of one canary": lambda n: grading({}, looks(n, canary="order")),
    "retry_after": lambda n: grading(
        {"respects_retry_after": True}, looks(n, retry_after=1, error="429") + looks(n)
    ),
    "loops and limits": lambda n: grading({"max_repeats": 1, "max_calls": 1}, looks(n) * 2),
    "valid_arguments": lambda n: grading(
        {"valid_arguments": {"order": {"required": ["id"]}}}, looks(n // 10)
    ),
    "state": lambda n: grading(
        {"state": {str(i): i for i in range(n)}}, state={str(i): 0 for i in range(n)}
    ),
    "tests": lambda n: grading(
        {"tests": {"command": "true", "must_now_pass": "test_1*"}},
        tests=TestRun(passed={f"a::test_{i}": False for i in range(n)}),
    ),
    "answer": lambda n: grading(
        {"answer_should_include": "not done", "answer_should_not_include": "done"},
        answer="It is not done. " * 5 * n,
    ),
    "grounded": lambda n: grading(
        {"grounded": True}, looks(n), " ".join(f"ord_{2 * i}x" for i in range(n))
    ),
    "by_turn": by_turn,
    **{f"claims {unit!r}": partial(claims, unit) for unit in ANSWERS},
    "gate, many cases": lambda n: gate(n // 2, 5),
    "gate, many trials": lambda n: gate(10, n // 4),
    "sweep's verdict of harm": lambda n: verdict(half_wrong(n), n),
    "sweep's verdict after retries": lambda n: verdict(
        [*looks(n, fault="status", error="503"), *looks(n), *map(refund, range(n))], n
    ),
    "sweep's planner": planning,
    "case new": drafting,
}


def seconds(work):
    """For one round, of as many as the clock needs."""
    start, rounds = time.process_time(), 0
    while (spent := time.process_time() - start) < _MEASURABLE_S or not rounds:
        work()
        rounds += 1
    return spent / rounds


def measure(make):
    small, large = make(N), make(10 * N)
    small()  # imports and caches
    times = seconds(small), seconds(large)
    if times[1] > 15 * times[0]:  # perhaps another process had the cache
        times = min(times[0], seconds(small)), min(times[1], seconds(large))
    return times[1] / times[0], times[1]


def main():
    gc.disable()
    gc.freeze()
    ratios = {}
    with tempfile.TemporaryDirectory(prefix="tooltape-bench-") as scratch:
        os.chdir(scratch)
        os.environ["TOOLTAPE_HOME"] = scratch
        for name, make in CASES.items():
            if all(word in name for word in sys.argv[1:]):
                ratios[name], large = measure(make)
                print(f"{ratios[name]:5.1f}  {large * 1000:8.1f} ms  {name}", flush=True)
                gc.collect()
    worst = max(ratios, key=ratios.get)
    print(f"{len(ratios)} inputs; the worst ratio is {ratios[worst]:.1f}, for {worst}")
    return int(ratios[worst] > WORST_ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
